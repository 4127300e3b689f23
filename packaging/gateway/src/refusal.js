/** Thrown to answer with an error. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message @param {number} [pauseMs] How long the client should wait. */
  constructor(status, message, pauseMs = 0) {
    super(message);
    this.status = status;
    this.pauseMs = pauseMs;
  }

  response() {
    const headers = new Headers({ 'cache-control': 'no-store' });
    if (this.pauseMs > 0) headers.set('retry-after', String(Math.ceil(this.pauseMs / 1000)));
    return Response.json({ error: this.message }, { status: this.status, headers });
  }
}

/** The same for every cause, so that it tells a stranger nothing. */
export const notFound = () => new Refusal(404, 'there is no such thing, or the token may not read it');

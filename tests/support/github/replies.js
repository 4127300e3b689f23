// A reply is { status, headers, body }.

export const json = (status, value, headers = {}) => ({
  status,
  headers: { 'content-type': 'application/json; charset=utf-8', ...headers },
  body: JSON.stringify(value),
});

export const text = (status, body, headers = {}) => ({
  status,
  headers: { 'content-type': 'text/plain; charset=utf-8', ...headers },
  body,
});

/** Thrown to answer with an error in the REST API's form. */
export class Refusal extends Error {
  constructor(status, message, details = {}) {
    super(message);
    this.reply = json(status, { message, status: String(status), ...details });
  }
}

import { textOf } from './bytes.js';
import { GitkvError } from './error.js';
import { failureOf, pauseMs, request } from './http.js';

const FAILURES_BEFORE_DEMOTION = 3;
const DEMOTION_MS = 30_000;

/** A service that has the repository's files, and what has been learned of its health. */
export class Source {
  #headers;
  #pausedUntil = 0;
  #failures = 0;
  #lastFailure = 0;

  /**
   * @param {string} name
   * @param {(commit: string, path: string) => string} urlOf
   * @param {Record<string, string>} [headers]
   */
  constructor(name, urlOf, headers = {}) {
    this.name = name;
    this.urlOf = urlOf;
    this.#headers = headers;
  }

  /** Whether to ask it last for now. */
  get isAiling() {
    return this.#failures >= FAILURES_BEFORE_DEMOTION && Date.now() - this.#lastFailure < DEMOTION_MS;
  }

  /**
   * The answer; nothing if it has no such thing, or none for this token.
   * @param {string} url @param {import('./http.js').Ask} ask
   */
  async get(url, ask) {
    if (Date.now() < this.#pausedUntil) throw new GitkvError('unreachable', `${this.name} has had too many requests`);
    try {
      const reply = await request(url, { ...ask, headers: { ...this.#headers, ...ask.headers } });
      if (!reply.ok && reply.status !== 404 && reply.status !== 401) {
        this.#pausedUntil = Date.now() + pauseMs(reply);
        throw failureOf(this.name, reply);
      }
      this.#failures = 0;
      return reply.ok ? reply : undefined;
    } catch (error) {
      // To be overtaken counts too, or a silent source would delay every read.
      this.#failures += 1;
      this.#lastFailure = Date.now();
      throw error;
    }
  }

  /** @param {string} commit @param {string} path @param {import('./http.js').Ask} ask */
  async text(commit, path, ask) {
    const reply = await this.get(this.urlOf(commit, path), ask);
    return reply && textOf(reply.bytes);
  }
}

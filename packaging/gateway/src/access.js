import { fingerprint } from '../../js/src/bytes.js';
import { lookUp } from './origin.js';
import { notFound } from './refusal.js';

/** @typedef {{ token?: string, id: string }} Login Only the id is ever kept. */

/** @type {Login} */
export const ANONYMOUS = { id: 'anonymous' };
/** How long a token that could read is believed while GitHub can't be asked. */
const TOKEN_TRUST_MS = 86_400_000;

/**
 * Begins the names of a repository's data. What a token fetched is kept apart, so that an isolate which hasn't yet
 * heard that the repository has become private can't give it away.
 * @param {import('../../js/src/github.js').Address} address @param {boolean} isPublic
 */
export const scopeOf = (address, isPublic) => `${isPublic ? 'public' : 'private'} ${address.git.toLowerCase()}`;

/**
 * One request's way into one repository. GitHub alone says who may read it, and the gateway's own token has no part.
 */
export class Access {
  #address;
  #shelf;
  #blocklist;
  #token;
  #maxAgeMs;
  #wantedAgeMs;
  /**
   * What this request has heard from GitHub, so that it asks nothing twice.
   * @type {Map<string, ReturnType<typeof lookUp>>}
   */
  #heard = new Map();
  /** The ids of the logins that it has refused meanwhile. @type {Set<string>} */
  #refused = new Set();

  /**
   * @param {import('../../js/src/github.js').Address} address
   * @param {{ shelf: import('./shelf.js').Shelf, blocklist: import('./blocklist.js').Blocklist, token?: string,
   *   maxAgeMs: number, wantedAgeMs: number }} request `wantedAgeMs` is the client's limit, and the other the
   * gateway's.
   */
  constructor(address, { shelf, blocklist, token, maxAgeMs, wantedAgeMs }) {
    this.#address = address;
    this.#shelf = shelf;
    this.#blocklist = blocklist;
    this.#token = token;
    this.#maxAgeMs = maxAgeMs;
    this.#wantedAgeMs = Math.min(maxAgeMs, wantedAgeMs);
  }

  /**
   * The login to read with, and whether GitHub has confirmed it lately. A public repository's needs no token.
   * @returns {Promise<{ login: Login, isRecent: boolean }>}
   */
  async admit() {
    const token = this.#token;
    // Without a token only this verdict counts, so only then is a refusal worth checking early.
    const open = this.#verdict(ANONYMOUS, token ? this.#maxAgeMs : this.#wantedAgeMs);
    const verdict = await (token ? open.catch(() => undefined) : open);
    if (verdict) return verdict;
    if (!token) throw notFound();
    await this.#blocklist.check();
    const own = await this.#verdict({ token, id: await fingerprint(token) }, this.#wantedAgeMs);
    if (own) return own;
    await this.#blocklist.strike();
    throw notFound();
  }

  /**
   * A branch's commit, or null, and how old that answer is.
   * @param {string} branch @returns {Promise<{ value: string | null, ageMs: number }>}
   */
  async branch(branch) {
    const time = Date.now(); // Admitting may bring the answer.
    const { login } = await this.admit();
    const name = `branch ${scopeOf(this.#address, login === ANONYMOUS)} ${branch}`;
    const kept = await this.#shelf.note(name, this.#wantedAgeMs);
    if (kept && kept.ageMs < this.#wantedAgeMs) return kept;
    let commit;
    try {
      commit = await this.#consult(branch, login);
    } catch (error) {
      // That it was absent then is no reason to say so now.
      if (kept?.value) return kept;
      throw error;
    }
    if (commit === undefined && login === ANONYMOUS && this.#token) return this.branch(branch); // It has become private.
    if (commit === undefined) throw notFound();
    await this.#shelf.jot(name, commit, time);
    return { value: commit, ageMs: 0 };
  }

  /** Nothing if it is refused. @param {Login} login @param {number} refusalAgeMs How long a refusal holds. */
  async #verdict(login, refusalAgeMs) {
    if (this.#refused.has(login.id)) return undefined;
    const kept = await this.#shelf.note(this.#nameOf(login), this.#maxAgeMs);
    if (kept && kept.ageMs < (kept.value ? this.#maxAgeMs : refusalAgeMs)) {
      return kept.value ? { login, isRecent: true } : undefined;
    }
    try {
      return (await this.#consult('gitkv', login)) === undefined ? undefined : { login, isRecent: true };
    } catch (error) {
      if (kept?.value && (login === ANONYMOUS || kept.ageMs < TOKEN_TRUST_MS)) return { login, isRecent: false };
      throw error;
    }
  }

  /** Each answer from GitHub is a verdict on the login too. @param {string} branch @param {Login} login */
  #consult(branch, login) {
    const question = `${login.id} ${branch}`;
    const ask = async () => {
      const time = Date.now();
      const commit = await lookUp(this.#address, branch, login);
      if (commit === undefined) this.#refused.add(login.id);
      await this.#shelf.jot(this.#nameOf(login), commit !== undefined, time);
      return commit;
    };
    const answer = this.#heard.get(question) ?? ask();
    this.#heard.set(question, answer);
    return answer;
  }

  /** @param {Login} login */
  #nameOf({ id }) {
    return `access ${this.#address.git.toLowerCase()} ${id}`;
  }
}

import { fingerprint } from './bytes.js';
import { GitkvError } from './error.js';
import { Log } from './log.js';
import { race } from './race.js';

/**
 * @typedef {object} Tip
 * @property {string} commit
 * @property {number} revision
 * @property {number} asOf A time at which it surely was the newest, or 0.
 * @property {number} seenAt When it was first seen here.
 * @property {number} askedAt When the sources were last asked.
 */

/** When no source has a fresh answer, they are left alone for this long, unless maxAge is less. */
const RETRY_MS = 10_000;

/** Keeps track of the log's newest commit. */
export class Lookout {
  #sources;
  #cache;
  #name;
  /** @type {{ since: number, done: Promise<Tip> } | undefined} */
  #asking;
  #outdatedAt = 0;

  /**
   * @param {import('./sources.js').Sources} sources @param {import('./cache.js').Cache} cache
   * @param {string} reader The store and the token: what one token was shown is no answer for another.
   */
  constructor(sources, cache, reader) {
    this.#sources = sources;
    this.#cache = cache;
    this.#name = fingerprint(reader).then((hash) => `tip ${hash}`);
  }

  /** From now on, nothing earlier is fresh. */
  outdate() {
    this.#outdatedAt = Date.now();
    this.#asking = undefined;
  }

  /** The log as of `maxAgeMs` ago or later; or else the newest to be had, marked as stale. @param {number} maxAgeMs */
  async view(maxAgeMs) {
    const now = Date.now();
    const since = Math.max(now - maxAgeMs, this.#outdatedAt);
    /** @type {Tip | undefined} */
    let tip = this.#cache.get(await this.#name);
    if (!tip || tip.askedAt > Date.now() || (tip.asOf <= since && tip.askedAt <= Math.max(since, now - RETRY_MS))) {
      tip = await this.#share(since, now - since);
    }
    const log = await Log.at(tip.commit, this.#sources, this.#cache);
    return { log, age: tip.asOf ? Math.max(0, now - tip.asOf) / 1000 : Infinity, stale: tip.asOf < since };
  }

  /** @param {number} since @param {number} maxAgeMs */
  #share(since, maxAgeMs) {
    // Calls that come together differ by the moments between them, which matter only if nothing old will do.
    if (this.#asking && this.#asking.since + Math.min(maxAgeMs, 1000) >= since) return this.#asking.done;
    const done = this.#ask(since, maxAgeMs).finally(() => {
      if (this.#asking?.done === done) this.#asking = undefined;
    });
    this.#asking = { since, done };
    return done;
  }

  /** @param {number} since @param {number} maxAgeMs @returns {Promise<Tip>} */
  async #ask(since, maxAgeMs) {
    const [name, askedAt] = [await this.#name, Date.now()];
    let hasAnswer = false;
    const runners = this.#sources.lookouts(maxAgeMs).map((look) => async (/** @type {AbortSignal} */ signal) => {
      const sighting = await look(signal);
      if (!sighting) return undefined;
      const { revision } = (await Log.at(sighting.commit, this.#sources, this.#cache)).head;
      hasAnswer = true;
      this.#cache.set(name, later(this.#cache.get(name), { ...sighting, revision, askedAt, seenAt: Date.now() }));
      return sighting.asOf >= since || undefined;
    });
    const failure = await race(runners).then(
      () => undefined,
      (error) => error,
    );
    if (!hasAnswer && !failure) {
      throw new GitkvError('no_store', 'there is no such store, or the token may not read it');
    }
    const known = this.#cache.get(name);
    if (!known) throw failure;
    const tip = { ...known, askedAt };
    this.#cache.set(name, tip);
    return tip;
  }
}

/**
 * A cache that lags must not take the reader back, but a store that was made anew starts again from revision 1.
 * @param {Tip | undefined} known @param {Tip} seen @returns {Tip}
 */
function later(known, seen) {
  if (!known || known.seenAt > seen.seenAt || seen.asOf > known.seenAt) return seen;
  return { ...(seen.revision > known.revision ? seen : known), asOf: Math.max(known.asOf, seen.asOf) };
}

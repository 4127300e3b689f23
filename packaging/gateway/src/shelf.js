import { textOf, utf8 } from '../../js/src/bytes.js';
import { Recent } from '../../js/src/recent.js';

/** @import { Bytes } from '../../js/src/bytes.js' */

export const SMALL_BYTES_MAX = 1 << 20;
export const YEAR_SECONDS = 31_536_000;

/** @type {Recent<Bytes>} */
const memory = new Recent(32 << 20);

/**
 * What the gateway keeps: in this isolate's memory, and in the data centre's cache where there is one. Either may
 * forget.
 * The cache is a named one, which no request from outside can reach.
 */
export class Shelf {
  #cache;
  #origin;

  /** @param {Cache} cache @param {string} origin The gateway's own. */
  constructor(cache, origin) {
    this.#cache = cache;
    this.#origin = origin;
  }

  /** What never changes. @param {string} name */
  async file(name) {
    return memory.get(name) ?? (await this.#cache.match(this.#urlOf(name)))?.body ?? undefined;
  }

  /**
   * A stream goes only to the cache, and so is never in memory.
   * @param {string} name @param {Bytes | ReadableStream} content
   */
  async keep(name, content) {
    if (content instanceof Uint8Array) memory.set(name, content, content.length);
    const headers = { 'cache-control': `max-age=${YEAR_SECONDS}` };
    await this.#cache.put(this.#urlOf(name), new Response(content, { headers }));
  }

  /**
   * The newest note of that name, however old, and its age. The cache is asked unless memory has one that is young
   * enough.
   * @param {string} name @param {number} maxAgeMs @returns {Promise<{ value: any, ageMs: number } | undefined>}
   */
  async note(name, maxAgeMs) {
    const parse = (/** @type {Bytes | undefined} */ bytes) => bytes && JSON.parse(textOf(bytes));
    let note = parse(memory.get(name));
    if (!note || Date.now() - note.time >= maxAgeMs) {
      const response = await this.#cache.match(this.#urlOf(name));
      const bytes = response && new Uint8Array(await response.arrayBuffer());
      note = parse(memory.get(name));
      if (bytes && !(note?.time >= parse(bytes).time)) {
        memory.set(name, bytes, bytes.length);
        note = parse(bytes);
      }
    }
    return note && { value: note.value, ageMs: Math.max(1, Date.now() - note.time) };
  }

  /**
   * An answer that was overtaken on its way is dropped.
   * @param {string} name @param {unknown} value @param {number} time When it was true.
   */
  async jot(name, value, time) {
    const kept = memory.get(name);
    if (!kept || JSON.parse(textOf(kept)).time <= time) await this.keep(name, utf8(JSON.stringify({ value, time })));
  }

  /** @param {string} name */
  #urlOf(name) {
    return `${this.#origin}/shelf/${encodeURIComponent(name)}`;
  }
}

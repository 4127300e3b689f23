import { textOf, utf8 } from './bytes.js';
import { defaultStorage } from './cache.js';
import { DAY_MS } from './entry.js';
import { GitkvError, refuseOthers, withFault } from './error.js';
import { locate } from './github.js';
import { relayFor } from './relays.js';
import { Repository } from './repository.js';
import { Server } from './server.js';
import { Writer } from './writer.js';

/** @import { Key, Uuid } from './key.js' */

/**
 * @typedef {object} RepositoryOptions
 * @property {string} repository `gh:OWNER/REPO`, or its URL.
 * @property {string} [gateway] Your gateway's URL.
 * @property {string} [token] A GitHub token, for a private repository.
 * @property {string} [password] The store's.
 * @property {import('./relays.js').Publish} [publish] Where writes go.
 * @property {Storage | null} [storage] What outlasts a page load: sessionStorage, unless this is given.
 * @property {number} [maxAge] The default for reads: 60.
 */

/**
 * @typedef {object} ServerOptions
 * @property {string} server The URL of `gitkv serve`.
 * @property {string} [token] The server's.
 * @property {number} [maxAge] The default for reads: 60.
 */

/**
 * @typedef {object} Freshness
 * @property {number} age The answer was true at most so many seconds ago.
 * @property {boolean} stale Whether that may be more than `maxAge`.
 */

/**
 * @typedef {object} Description
 * @property {string} uuid
 * @property {number | null} revision Of its last change; null until that has one.
 * @property {number} size
 * @property {string | null} expires Its last day in UTC, as 2027-03-01.
 */

/**
 * @typedef {{ state?: 'queued' | 'rejected' }} Pending Set if the last change is only on the server.
 * @typedef {Description & Pending & { key: Key }} Listed
 * @typedef {Freshness & Pending & { record?: Description, bytes?: Uint8Array }} Finding
 * @typedef {Finding & { readonly text?: string }} Answer `record`, `bytes` and `text` are undefined if it is absent.
 * @typedef {{ maxAge?: number }} ReadOptions In seconds.
 * @typedef {{ key: Key | Uuid, bytes?: import('./bytes.js').Bytes, ttl?: number | null, expires?: string }} Edit
 */

const VALUE_BYTES_MAX = 95 << 20;
const [MAX_AGE, WAIT] = [60, 30];

/** @param {number} value @param {string} option */
function seconds(value, option) {
  if (typeof value === 'number' && value >= 0) return Math.min(value, 2 ** 31 - 1);
  throw new GitkvError('invalid', `${option} is a number of seconds`);
}

/** A copy, since the caller may change it meanwhile. @param {string | Uint8Array} value */
function bytesOf(value) {
  if (typeof value !== 'string' && !(value instanceof Uint8Array)) {
    throw new GitkvError('invalid', 'a value is a string or a Uint8Array; use JSON.stringify for anything else');
  }
  const bytes = typeof value === 'string' ? utf8(value) : new Uint8Array(value);
  if (bytes.length <= VALUE_BYTES_MAX) return bytes;
  throw new GitkvError('invalid', 'the value is over 95 MiB');
}

/** @param {number | null | undefined} ttl @param {string | undefined} expires */
function checkExpiry(ttl, expires) {
  if (ttl !== undefined && ttl !== null && !(Number.isInteger(ttl) && ttl >= DAY_MS / 1000 && ttl <= 36_525 * 86_400)) {
    throw new GitkvError('invalid', 'ttl is whole seconds, from a day to a century, or null to persist');
  }
  if (expires === undefined) return;
  if (ttl !== undefined) throw new GitkvError('invalid', 'give either ttl or expires');
  const day = new Date(expires);
  if (day.toJSON()?.slice(0, 10) !== expires || +day + DAY_MS <= Date.now() || day.getUTCFullYear() > 2200) {
    throw new GitkvError('invalid', 'expires is a date such as 2027-03-01, from today to the year 2200');
  }
}

/** Strings come first. @param {Listed} record */
const sortName = ({ key }) => (typeof key === 'string' ? `"${key}` : `~${JSON.stringify(key)}`);

/** A gitkv store. Every failure is a GitkvError. */
export class Store {
  /** @type {Repository | Server} */
  #reader;
  /** @type {Writer | Server | undefined} */
  #writer;
  #maxAge;

  /** It makes no request yet. @param {RepositoryOptions | ServerOptions} options */
  constructor({ maxAge = MAX_AGE, token, ...options }) {
    this.#maxAge = seconds(maxAge, 'maxAge');
    if ('server' in options) {
      const { server, ...others } = options;
      refuseOthers(others);
      this.#reader = this.#writer = new Server(server, token);
    } else {
      const { repository, gateway, password, publish, storage = defaultStorage(), ...others } = options;
      refuseOthers(others);
      const address = locate(repository);
      const reader = (this.#reader = new Repository(address, { token, gateway, password, storage }));
      this.#writer = publish && new Writer(reader, relayFor(publish, address));
    }
  }

  /** @param {Key | Uuid} key @param {ReadOptions} [options] @returns {Promise<Answer>} */
  async get(key, options) {
    const finding = await withFault(this.#reader.find(key, this.#maxAgeIn(options), true));
    return {
      ...finding,
      get text() {
        return finding.bytes && textOf(finding.bytes);
      },
    };
  }

  /** @param {Key | Uuid} key @param {ReadOptions} [options] */
  async has(key, options) {
    return (await this.expiry(key, options)) !== undefined;
  }

  /**
   * Its last day; null if it persists; undefined if it is absent.
   * @param {Key | Uuid} key @param {ReadOptions} [options]
   */
  async expiry(key, options) {
    const { record, stale, state } = await withFault(this.#reader.find(key, this.#maxAgeIn(options), false));
    if (state === 'rejected') {
      throw new GitkvError('refused', "the host rejected the key's last change; see `gitkv status` on the server");
    }
    if (record || !stale || state) return record?.expires;
    throw new GitkvError('unreachable', 'the key was absent, but no source knows that as recently as maxAge asks');
  }

  /**
   * The records whose key is a string that starts with `prefix`, or all if that is empty, sorted by key.
   * @param {ReadOptions} [options] @returns {Promise<Freshness & { records: Listed[] }>}
   */
  async scan(prefix = '', options) {
    if (typeof prefix !== 'string') throw new GitkvError('invalid', 'the prefix is a string');
    const { records, ...freshness } = await withFault(this.#reader.scan(prefix, this.#maxAgeIn(options)));
    const named = records.map((record) => ({ record, name: sortName(record) }));
    named.sort((one, other) => (one.name < other.name ? -1 : 1));
    return { records: named.map(({ record }) => record), ...freshness };
  }

  /**
   * `published` says whether the write reached the repository within `wait` seconds (30). If not, it is on its way.
   * A record keeps its expiry unless it is given `ttl`, in seconds, or `expires`, its last day.
   * @param {Key | Uuid} key @param {string | Uint8Array} value
   * @param {{ ttl?: number | null, expires?: string, wait?: number }} [options]
   */
  async set(key, value, { ttl, expires, ...options } = {}) {
    checkExpiry(ttl, expires);
    return this.#write({ key, bytes: bytesOf(value), ttl, expires }, options);
  }

  /** Like `set`. The key may be absent already. @param {Key | Uuid} key @param {{ wait?: number }} [options] */
  async delete(key, options = {}) {
    return this.#write({ key }, options);
  }

  /** @param {Edit} edit @param {{ wait?: number }} options */
  async #write(edit, { wait = WAIT, ...others }) {
    refuseOthers(others);
    if (!this.#writer) throw new GitkvError('invalid', 'to write, give the option publish');
    return { published: await withFault(this.#writer.write(edit, seconds(wait, 'wait'))) };
  }

  /** @param {ReadOptions} options */
  #maxAgeIn({ maxAge = this.#maxAge, ...others } = {}) {
    refuseOthers(others);
    return seconds(maxAge, 'maxAge');
  }
}

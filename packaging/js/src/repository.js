import { Cache } from './cache.js';
import { Catalog } from './catalog.js';
import { DAY_MS, isPresent } from './entry.js';
import { GitkvError } from './error.js';
import { valueCommit } from './ids.js';
import { Keyring } from './keyring.js';
import { Lookout } from './lookout.js';
import { Sources } from './sources.js';

/**
 * @import { Entry } from './entry.js'
 * @import { Key, Uuid } from './key.js'
 * @import { Description, Finding, Listed } from './store.js'
 */

/** @param {Entry} entry @returns {Description} */
const describe = ({ uuid, revision, size, plain_size: plainSize, expires }) => ({
  uuid,
  revision,
  size: plainSize ?? size,
  expires: expires === undefined ? null : new Date(expires * DAY_MS).toISOString().slice(0, 10),
});

/** Reads a store on GitHub from its plain files. */
export class Repository {
  #sources;
  #cache;
  #password;
  /** @type {{ text: string, keyring: Promise<Keyring> } | undefined} */
  #opened;

  /**
   * @param {import('./github.js').Address} address
   * @param {{ token?: string, gateway?: string, password?: string, storage: Storage | null }} options
   */
  constructor(address, { token, gateway, password, storage }) {
    if (!globalThis.crypto?.subtle) throw new GitkvError('invalid', 'this needs WebCrypto; serve the page over https');
    this.#sources = new Sources(address, { token, gateway });
    this.#cache = new Cache(storage);
    this.#password = password;
    this.lookout = new Lookout(this.#sources, this.#cache, `${address.git} ${token ?? ''}`);
  }

  /** @param {number} maxAge */
  async view(maxAge) {
    const { log, age, stale } = await this.lookout.view(maxAge * 1000);
    log.requireUnderstood();
    return { catalog: new Catalog(log, await this.#unlock(log.head.keys)), age, stale };
  }

  /** @param {Key | Uuid} key @param {number} maxAge @param {boolean} withValue @returns {Promise<Finding>} */
  async find(key, maxAge, withValue) {
    const { catalog, age, stale } = await this.view(maxAge);
    const entry = await catalog.find(key);
    if (!entry || !isPresent(entry)) return { age, stale };
    return { age, stale, record: describe(entry), bytes: withValue ? await this.#read(catalog, entry) : undefined };
  }

  /** @param {string} prefix @param {number} maxAge */
  async scan(prefix, maxAge) {
    const { catalog, age, stale } = await this.view(maxAge);
    /** @type {Listed[]} */
    const records = [];
    for (const entry of (await catalog.log.entries()).filter(isPresent)) {
      const key = JSON.parse(await catalog.keyTextOf(entry));
      if (!prefix || (typeof key === 'string' && key.startsWith(prefix))) records.push({ key, ...describe(entry) });
    }
    return { records, age, stale };
  }

  /** @param {import('./revision.js').WrappedKeys | undefined} keys */
  async #unlock(keys) {
    if (this.#password === undefined) return undefined;
    if (!keys) throw new GitkvError('no_key', 'a password was given, but this store has none and encrypts nothing');
    const text = JSON.stringify(keys);
    if (this.#opened?.text !== text) this.#opened = { text, keyring: Keyring.unwrap(keys, this.#password) };
    return this.#opened.keyring;
  }

  /** @param {Catalog} catalog @param {Entry} entry */
  async #read(catalog, entry) {
    if (entry.plain_size !== undefined) {
      return catalog.keyring.decrypt(entry.uuid, 'value', await this.#stored(catalog, entry));
    }
    if (await catalog.isCiphertextDue(entry.keyText, entry)) {
      throw new GitkvError(
        'damaged',
        `the record ${entry.uuid} is plaintext where ciphertext is due, so it was written without the password`,
      );
    }
    return (await this.#stored(catalog, entry)).slice(); // The caller may change it.
  }

  /** @param {Catalog} catalog @param {Entry} entry */
  #stored(catalog, entry) {
    const { uuid, keyText, blob, size } = entry;
    const { settings } = catalog.log.head;
    return this.#cache.obtain(`value ${blob}`, async () => {
      const commit = settings.layout === 'packed' ? undefined : (entry.commit ?? (await valueCommit(keyText, blob)));
      const lasting = (await catalog.isLasting(entry)) ? { uuid, settings } : undefined;
      return this.#sources.file({ commit, path: 'value.txt', blob, size }, lasting);
    });
  }
}

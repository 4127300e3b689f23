import { fromBase64, textOf } from './bytes.js';
import { isPresent } from './entry.js';
import { GitkvError } from './error.js';
import { uuidOfText } from './ids.js';
import { canonical, directoriesAbove, Uuid } from './key.js';
import { isSigned } from './keyring.js';

/** @import { Entry } from './entry.js' */

/** The records of one revision, by their own keys, and what the store's encryption asks of them. */
export class Catalog {
  #keyring;

  /** @param {import('./log.js').Log} log @param {import('./keyring.js').Keyring | undefined} keyring */
  constructor(log, keyring) {
    this.log = log;
    this.isSealed = log.head.keys?.sealed ?? false;
    this.#keyring = keyring;
  }

  get keyring() {
    if (this.#keyring) return this.#keyring;
    throw new GitkvError('no_key', "this needs the store's password; give the option password");
  }

  /** Where the log has a key, or would. @param {string} keyText */
  async bind(keyText) {
    const storedText = this.isSealed ? await this.keyring.seal(keyText) : keyText;
    return { storedText, uuid: await uuidOfText(storedText) };
  }

  /** Its last entry, which may be a deletion. @param {import('./key.js').Key | Uuid} key */
  async find(key) {
    return this.log.find(key instanceof Uuid ? key.text : (await this.bind(canonical(key))).uuid);
  }

  /** @param {Entry} entry */
  async keyTextOf({ uuid, keyText, name = '' }) {
    return this.isSealed ? textOf(await this.keyring.decrypt(uuid, 'name', fromBase64(name))) : keyText;
  }

  /**
   * The entry of the nearest directory above a key that passes a test.
   * @param {string} keyText @param {(entry: Entry) => unknown} test
   */
  async nearestDirectory(keyText, test) {
    for (const directory of directoriesAbove(keyText)) {
      const entry = await this.log.find((await this.bind(directory)).uuid);
      if (entry && test(entry)) return entry;
    }
    return undefined;
  }

  /** Whether the key's value must be ciphertext. @param {string} keyText @param {Entry | undefined} entry Its last. */
  async isCiphertextDue(keyText, entry) {
    if (!this.log.head.keys) return false;
    if (this.isSealed || entry?.encrypted) return true;
    if (entry && isPresent(entry) && (await this.#isOff(entry))) return false;
    const directory = await this.nearestDirectory(keyText, ({ off, encrypted }) => off || encrypted);
    return !(directory && (await this.#isOff(directory)));
  }

  /** Whether a CDN may be asked for a value, and so keep it for good. @param {Entry} entry */
  async isLasting({ expires, encrypted }) {
    const { keys, settings, settings_signature: signature } = this.log.head;
    if (expires !== undefined || encrypted || (settings.history ?? 'forever') !== 'forever') return false;
    return !keys || (signature !== undefined && isSigned(keys, `settings ${canonical(settings)}`, signature));
  }

  /** @param {Entry} entry */
  async #isOff({ uuid, off, encrypted, retired_serial: retired = 0 }) {
    const { keys } = this.log.head;
    return keys && off && !encrypted && off[0] > retired && isSigned(keys, `off ${uuid}`, off);
  }
}

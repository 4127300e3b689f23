// The scheme of docs/security.md.

import { scryptAsync } from '@noble/hashes/scrypt.js';

import { fromBase64, join, toBase64url, utf8 } from './bytes.js';
import { GitkvError } from './error.js';

/**
 * @import { Bytes } from './bytes.js'
 * @import { Signature, WrappedKeys } from './revision.js'
 */

const MAGIC = Uint8Array.of(0x89, 0x67, 0x6b, 0x76, 0x01);
const [KEY_SIZE, ID_SIZE, NONCE_SIZE] = [32, 8, 12];
const HEADER_SIZE = MAGIC.length + ID_SIZE + 2;
const SCRYPT_WORK_MAX = 1 << 22;

/** @param {Bytes} master @param {string} purpose */
async function derive(master, purpose) {
  const key = await crypto.subtle.importKey('raw', master, 'HKDF', false, ['deriveBits']);
  const how = { name: 'HKDF', hash: 'SHA-256', salt: new Uint8Array(), info: utf8(`gitkv ${purpose}`) };
  return new Uint8Array(await crypto.subtle.deriveBits(how, key, 8 * KEY_SIZE));
}

/** @param {Bytes} bytes */
const aesKey = (bytes) => crypto.subtle.importKey('raw', bytes, 'AES-GCM', false, ['encrypt', 'decrypt']);

/** Nothing if it isn't authentic. @param {CryptoKey} key @param {Bytes} context @param {Bytes} box */
function openBox(key, context, box) {
  const how = { name: 'AES-GCM', iv: box.subarray(0, NONCE_SIZE), additionalData: context };
  return crypto.subtle.decrypt(how, key, box.subarray(NONCE_SIZE)).then(
    (plaintext) => new Uint8Array(plaintext),
    () => undefined,
  );
}

/** It needs no password. @param {WrappedKeys} keys @param {string} statement @param {Signature} signature */
export async function isSigned(keys, statement, [serial, tag]) {
  const signer = await crypto.subtle.importKey('raw', fromBase64(keys.signer), 'Ed25519', false, ['verify']);
  return crypto.subtle.verify('Ed25519', signer, fromBase64(tag), utf8(`${serial} ${statement}`));
}

export class Keyring {
  #dataKeys;
  #hashingKey;

  /** @param {WrappedKeys} keys @param {string} password */
  static async unwrap({ version, sealed, since, signer, ids, scrypt: { salt, n, r, p }, wrapped }, password) {
    if (version !== 1 || !(n * r * p <= SCRYPT_WORK_MAX && r <= 32 && p <= 16)) {
      throw new GitkvError('damaged', "the store's keys have an unknown version, or cost too much to open");
    }
    const trimmed = password.replace(/^\uFEFF?[\t-\r ]*|[\t-\r ]+$/g, '');
    const key = await scryptAsync(utf8(trimmed.normalize()), fromBase64(salt), { N: n, r, p, dkLen: KEY_SIZE });
    const context = utf8(['gitkv keys 1', sealed ? 'sealed' : 'open', since, signer, ...ids].join(' '));
    const masters = await openBox(await aesKey(join([key])), context, fromBase64(wrapped));
    if (!masters) throw new GitkvError('no_key', 'wrong password for this store');

    const master = (/** @type {number} */ at) => masters.subarray(at * KEY_SIZE, (at + 1) * KEY_SIZE);
    const dataKeys = new Map();
    for (const [at, id] of ids.entries()) dataKeys.set(id, await aesKey(await derive(master(at), 'data')));
    const hmac = { name: 'HMAC', hash: 'SHA-256' };
    const hashingKey = await crypto.subtle.importKey('raw', await derive(master(0), 'hashing'), hmac, false, ['sign']);
    return new Keyring(dataKeys, hashingKey);
  }

  /** @param {Map<string, CryptoKey>} dataKeys By id, oldest first. @param {CryptoKey} hashingKey */
  constructor(dataKeys, hashingKey) {
    this.#dataKeys = dataKeys;
    this.#hashingKey = hashingKey;
  }

  /** What a sealed store keeps in place of a record's or directory's key. @param {string} keyText */
  async seal(keyText) {
    const hash = new Uint8Array(await crypto.subtle.sign('HMAC', this.#hashingKey, utf8(`key ${keyText}`)));
    return `"${toBase64url(hash)}"${keyText.endsWith('/') ? '/' : ''}`;
  }

  /** @param {string} uuid @param {string} field @param {Bytes} plaintext */
  async encrypt(uuid, field, plaintext, nameBox = new Uint8Array()) {
    const [id, key] = [...this.#dataKeys][this.#dataKeys.size - 1];
    const header = join([MAGIC, fromBase64(id), Uint8Array.of(nameBox.length >> 8, nameBox.length), nameBox]);
    const iv = crypto.getRandomValues(new Uint8Array(NONCE_SIZE));
    const how = { name: 'AES-GCM', iv, additionalData: join([header, fromBase64(uuid), field]) };
    return join([header, iv, new Uint8Array(await crypto.subtle.encrypt(how, key, plaintext))]);
  }

  /** @param {string} uuid @param {string} field @param {Bytes} ciphertext */
  async decrypt(uuid, field, ciphertext) {
    const key = this.#dataKeys.get(toBase64url(ciphertext.subarray(MAGIC.length, MAGIC.length + ID_SIZE)));
    const end = HEADER_SIZE + (ciphertext[HEADER_SIZE - 2] << 8) + ciphertext[HEADER_SIZE - 1];
    const context = join([ciphertext.subarray(0, end), fromBase64(uuid), field]);
    const plaintext = key && (await openBox(key, context, ciphertext.subarray(end)));
    if (plaintext) return plaintext;
    throw new GitkvError('damaged', `the record ${uuid} has been tampered with: its ciphertext is not authentic`);
  }
}

import { utf8 } from './bytes.js';
import { GitkvError } from './error.js';

/** @typedef {string | number | boolean | null | readonly unknown[] | { readonly [name: string]: unknown }} Key */

const KEY_BYTES_MAX = 4096;
const DEPTH_MAX = 128;
const NAME_BYTES_MAX = 255;

/** Names a record by its UUID, where a string would be taken for a key. */
export class Uuid {
  /** @param {string} text */
  constructor(text) {
    if (!/^[\w-]{26}[AEIMQUYcgkosw048]$/.test(text)) {
      throw new GitkvError('invalid', 'a UUID is 20 bytes in base64url, as `gitkv uuid KEY` prints it');
    }
    this.text = text;
  }
}

/** @param {unknown} value @param {number} depth @returns {string} */
function spell(value, depth) {
  if (typeof value === 'string' && /\p{Surrogate}/u.test(value)) {
    throw new GitkvError('invalid', 'the key has half of a surrogate pair');
  }
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) {
    return JSON.stringify(value);
  }
  if (depth === DEPTH_MAX) throw new GitkvError('invalid', `the key is deeper than ${DEPTH_MAX} levels`);
  if (Array.isArray(value)) return `[${Array.from(value, (item) => spell(item, depth + 1))}]`;
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (type !== 'Object') {
    throw new GitkvError('invalid', `a key is a JSON value, and can't hold ${type === 'Number' ? value : type}`);
  }
  const members = Object.entries(/** @type {object} */ (value)).sort(([one], [other]) => (one < other ? -1 : 1));
  return `{${members.map(([name, member]) => `${spell(name, 0)}:${spell(member, depth + 1)}`)}}`;
}

/** The key in the form of RFC 8785. It refuses what JSON.stringify would silently change. @param {Key} key */
export function canonical(key) {
  const text = spell(key, 0);
  if (utf8(typeof key === 'string' ? key : text).length <= KEY_BYTES_MAX) return text;
  throw new GitkvError('invalid', `the key is over ${KEY_BYTES_MAX} bytes`);
}

/** The log's keys for the directories that hold a key, nearest first. @param {string} keyText */
export function directoriesAbove(keyText) {
  /** @type {string[]} */
  const names = keyText.startsWith('"') ? JSON.parse(keyText).split('/') : [''];
  const isPath = names.every((name) => !/^\.{0,2}$|\0/.test(name) && utf8(name).length <= NAME_BYTES_MAX);
  const paths = isPath ? names.map((_, depth) => names.slice(0, depth).join('/')) : [''];
  return paths.reverse().map((path) => `${JSON.stringify(path)}/`);
}

// The ids that Git gives to the objects of docs/format.md.

import { fromHex, join, toBase64url, toHex } from './bytes.js';
import { Recent } from './recent.js';

const RECORD_DATE = 1735689600;

/** Each takes three turns of WebCrypto, which would be most of a warm read. @type {Recent<string>} */
const uuids = new Recent(1 << 20);

/** @param {string} type @param {Uint8Array} content */
async function objectId(type, content) {
  return toHex(new Uint8Array(await crypto.subtle.digest('SHA-1', join([`${type} ${content.length}\0`, content]))));
}

/** @param {Uint8Array | string} content */
export const blobId = (content) => objectId('blob', typeof content === 'string' ? join([content]) : content);

/** @param {Record<string, string>} files Their blob ids, in the order of their names. */
export async function commitId(files, { parent = '', date = RECORD_DATE, message = '' } = {}) {
  const items = Object.entries(files).flatMap(([name, blob]) => [`100644 ${name}\0`, fromHex(blob)]);
  const ancestry = `tree ${await objectId('tree', join(items))}\n${parent && `parent ${parent}\n`}`;
  const who = `gitkv <gitkv@invalid> ${date} +0000`;
  return objectId('commit', join([`${ancestry}author ${who}\ncommitter ${who}\n\n${message}`]));
}

/** @param {string} keyText */
export async function uuidOfText(keyText) {
  const uuid = uuids.get(keyText) ?? toBase64url(fromHex(await commitId({ 'key.json': await blobId(keyText) })));
  uuids.set(keyText, uuid, uuid.length);
  return uuid;
}

/** @param {string} keyText @param {string} blob */
export const valueCommit = async (keyText, blob) => commitId({ 'key.json': await blobId(keyText), 'value.txt': blob });

/**
 * A line of the log; docs/format.md describes the fields.
 * @typedef {object} Entry
 * @property {string} uuid
 * @property {number} revision
 * @property {string} kind
 * @property {number} size
 * @property {string} blob
 * @property {string} keyText As it is stored.
 * @property {number} [expires]
 * @property {number} [ttl]
 * @property {string} [commit]
 * @property {number} [plain_size]
 * @property {boolean} [encrypted]
 * @property {import('./revision.js').Signature} [off]
 * @property {number} [retired_serial]
 * @property {string} [name]
 */

export const UUID_LENGTH = 27;
export const DAY_MS = 86_400_000;

/** @param {string} line @returns {Entry} */
export function decodeEntry(line) {
  const [uuid, revision, , , kind, , , size, blob, keyText, extras] = line.split('\t');
  const entry = { uuid, revision: Number(revision), kind, size: Number(size), blob, keyText };
  if (!extras) return entry;
  const more = JSON.parse(extras);
  return { ...more, ...entry, encrypted: more.encrypted || more.plain_size !== undefined };
}

/** The last entry for a UUID among lines. @param {string} lines @param {string} uuid */
export function entryIn(lines, uuid) {
  const start = lines.lastIndexOf(`\n${uuid}\t`) + 1;
  return lines.startsWith(uuid, start) ? decodeEntry(lines.slice(start, lines.indexOf('\n', start))) : undefined;
}

/** Whether it is a record that hasn't expired. @param {Entry} entry */
export const isPresent = ({ kind, expires = Infinity }) =>
  (kind === 'file' || kind === 'symlink') && expires >= Math.floor(Date.now() / DAY_MS);

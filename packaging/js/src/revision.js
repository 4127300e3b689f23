// One commit of the log. The gateway uses this too.

import { GitkvError } from './error.js';
import { blobId, commitId } from './ids.js';

/**
 * @typedef {{ head: string, changes: string }} Files The texts of head.json and changes.tsv.
 * @typedef {[serial: number, tag: string]} Signature
 * @typedef {{ writer: string, refused: number[], rejected?: [number, string][] }} Receipt
 * @typedef {{ last: number, commit: string, manifest: string }} Run
 * @typedef {{ last: number, commit: string, blob: string }} Digest
 *
 * @typedef {object} WrappedKeys
 * @property {number} version
 * @property {boolean} sealed
 * @property {number} since
 * @property {string[]} ids
 * @property {string} signer
 * @property {{ salt: string, n: number, r: number, p: number }} scrypt
 * @property {string} wrapped
 *
 * @typedef {object} Head
 * @property {number} format
 * @property {string[]} features
 * @property {string} store
 * @property {number} revision
 * @property {string} previous
 * @property {Record<string, string>} settings
 * @property {Signature} [settings_signature]
 * @property {WrappedKeys} [keys]
 * @property {Receipt[]} receipts
 * @property {Run[]} runs
 * @property {Digest} [digest]
 *
 * @typedef {{ commit: string, head: Head, changes: string }} Revision
 */

const FIRST_DATE = 1_000_000_000;

/** The last revision that the runs hold. @param {Head} head */
export const checkpointOf = (head) => head.runs.at(-1)?.last ?? 0;

/**
 * Rebuilds the commit from its files, so that altered bytes are found out.
 * @param {Files} files
 * @param {string} [expected] The commit's id, if it is known.
 * @returns {Promise<Revision>}
 */
export async function decodeRevision(files, expected) {
  /** @type {Head} */
  const head = JSON.parse(files.head);
  const hasParent = head.revision > 1 && head.revision !== checkpointOf(head);
  const commit = await commitId(
    { ...(files.changes && { 'changes.tsv': await blobId(files.changes) }), 'head.json': await blobId(files.head) },
    {
      parent: hasParent ? head.previous : '',
      date: FIRST_DATE + head.revision,
      message: `Revision ${head.revision}\n`,
    },
  );
  if (expected && commit !== expected) throw new GitkvError('unreachable', `it lacks the right files of ${expected}`);
  return { commit, head, changes: files.changes };
}

/**
 * @param {(path: string) => Promise<string | undefined>} read One commit's files.
 * @returns {Promise<Files | undefined>}
 */
export async function readFiles(read) {
  const [head, changes = ''] = await Promise.all([read('head.json'), read('changes.tsv')]);
  return head === undefined ? undefined : { head, changes };
}

import { fromBase64, textOf, toHex } from './bytes.js';
import { decodeEntry, entryIn, UUID_LENGTH } from './entry.js';
import { GitkvError } from './error.js';
import { uuidOfText } from './ids.js';
import { checkpointOf } from './revision.js';

/**
 * @import { Cache } from './cache.js'
 * @import { Digest, Revision, Run } from './revision.js'
 * @import { Sources } from './sources.js'
 * @typedef {{ latest: { first: string, last: string, blob: string }[], receipts: string }} Manifest
 */

const FEATURES = ['encryption', 'sealed', 'packed'];
/** Far more than any writer lets a tail grow to. */
const [TAIL_REVISIONS_MAX, DIGESTS_MAX] = [4096, 64];
const REQUESTS_AT_ONCE = 8;

const tooLong = () => new GitkvError('damaged', "the store's log has too long a tail");

/** @param {string} uuid */
const sortable = (uuid) => toHex(fromBase64(uuid));

/** @param {string} commit @param {Sources} sources @param {Cache} cache @returns {Promise<Revision>} */
const revisionAt = (commit, sources, cache) => cache.obtain(commit, () => sources.revision(commit));

/**
 * Under another key, a record would take that one's leave to be plaintext.
 * @template {{ uuid: string, keyText: string }} Entry @param {Entry} entry
 */
async function checked(entry) {
  if ((await uuidOfText(entry.keyText)) === entry.uuid) return entry;
  throw new GitkvError('damaged', `the key of ${entry.uuid} in the log doesn't yield that UUID`);
}

/** The log as of one commit. It reads only as much as each question needs. */
export class Log {
  #tip;
  #sources;
  #cache;

  /** @param {string} commit @param {Sources} sources @param {Cache} cache */
  static async at(commit, sources, cache) {
    return new Log(await revisionAt(commit, sources, cache), sources, cache);
  }

  /** @param {Revision} tip @param {Sources} sources @param {Cache} cache */
  constructor(tip, sources, cache) {
    this.#tip = tip;
    this.#sources = sources;
    this.#cache = cache;
    this.head = tip.head;
  }

  requireUnderstood() {
    const { format, features } = this.head;
    const unknown = format === 1 ? features.find((feature) => !FEATURES.includes(feature)) : `format ${format}`;
    if (unknown)
      throw new GitkvError('damaged', `the store uses ${unknown}, which this client doesn't know; upgrade it`);
  }

  /** A key's last entry, which may be a deletion. @param {string} uuid */
  async find(uuid) {
    const newest = entryIn(this.#tip.changes, uuid);
    if (newest) return checked(newest);
    for (const lines of await this.#earlierTail()) {
      const entry = entryIn(lines, uuid);
      if (entry) return checked(entry);
    }
    const place = sortable(uuid);
    const manifests = await Promise.all(this.head.runs.map((run) => this.#manifest(run)));
    for (const [at, { latest }] of [...manifests.entries()].reverse()) {
      const number = latest.findIndex(({ last }) => sortable(last) >= place);
      if (number < 0 || sortable(latest[number].first) > place) continue;
      const entry = entryIn(await this.#text(this.head.runs[at], `latest/${number}.tsv`, latest[number].blob), uuid);
      if (entry) return checked(entry);
    }
    return undefined;
  }

  /** Each key's last entry. */
  async entries() {
    /** @type {Map<string, string>} */
    const last = new Map();
    const add = (/** @type {string} */ lines) => {
      for (const line of lines.split('\n').reverse()) {
        const uuid = line.slice(0, UUID_LENGTH);
        if (uuid && !last.has(uuid)) last.set(uuid, line);
      }
    };
    for (const lines of [this.#tip.changes, ...(await this.#earlierTail())]) add(lines);
    for (const run of [...this.head.runs].reverse()) {
      const shards = (await this.#manifest(run)).latest.entries();
      const work = async () => {
        for (const [number, { blob }] of shards) add(await this.#text(run, `latest/${number}.tsv`, blob));
      };
      await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, work));
    }
    return Promise.all(Array.from(last.values(), decodeEntry).map(checked));
  }

  /** By writer: at least those that came after that revision. @param {number} revision */
  async receiptsAfter(revision) {
    const lists = (await this.#revisionsAfter(revision)).map(({ head }) => head.receipts);
    for (const run of this.head.runs.filter(({ last }) => last > revision)) {
      const lines = await this.#text(run, 'receipts.jsonl', (await this.#manifest(run)).receipts);
      lists.push(JSON.parse(`[${lines.trim().split('\n')}]`));
    }
    return new Map(lists.flat().map((receipt) => [receipt.writer, receipt]));
  }

  /** The entries between the checkpoint and the tip, a file at a time and newest first. */
  async #earlierTail() {
    const { digest } = this.head;
    const [revisions, digested] = await Promise.all([
      this.#revisionsAfter(digest?.last ?? 0),
      digest ? this.#digests(digest) : [],
    ]);
    return [...revisions.slice(1).map(({ changes }) => changes), ...digested.reverse()];
  }

  /** The tip, and those before it in the tail that are after that revision. @param {number} revision */
  async #revisionsAfter(revision) {
    const count = this.head.revision - Math.max(revision, checkpointOf(this.head));
    if (count > TAIL_REVISIONS_MAX) throw tooLong();
    const revisions = [this.#tip];
    while (revisions.length < count) {
      revisions.push(await revisionAt(revisions[revisions.length - 1].head.previous, this.#sources, this.#cache));
    }
    return revisions;
  }

  /** The entries of each, oldest first. @param {Digest} newest Its first line lists the others. */
  async #digests(newest) {
    const read = (/** @type {Digest} */ digest) => this.#text(digest, 'digest.tsv', digest.blob);
    const last = await read(newest);
    /** @type {Digest[]} */
    const earlier = JSON.parse(last.slice(0, last.indexOf('\n')));
    if (earlier.length > DIGESTS_MAX) throw tooLong();
    return [...(await Promise.all(earlier.map(read))), last].map((text) => text.slice(text.indexOf('\n') + 1));
  }

  /** @param {Run} run @returns {Promise<Manifest>} */
  #manifest({ commit, manifest: blob }) {
    return this.#cache.obtain(`manifest ${blob}`, async () =>
      JSON.parse(textOf(await this.#sources.file({ commit, path: 'manifest.json', blob }))),
    );
  }

  /** @param {{ commit: string }} holder @param {string} path @param {string} blob */
  async #text({ commit }, path, blob) {
    const load = async () => ({ text: textOf(await this.#sources.file({ commit, path, blob })) });
    return (await this.#cache.obtain(`text ${blob}`, load)).text;
  }
}

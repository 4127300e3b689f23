import { textOf, utf8 } from '../../js/src/bytes.js';
import { readUpTo } from '../../js/src/http.js';
import { decodeRevision, readFiles, tailGoesOn } from '../../js/src/revision.js';
import { download } from './origin.js';
import { notFound, Refusal } from './refusal.js';
import { SMALL_BYTES_MAX } from './shelf.js';

/** Each costs three of the free plan's 50 subrequests: two files, and a look in the cache. */
const PAGE_REVISIONS = 12;
const LOG_FILE_BYTES_MAX = 4 << 20;

/** The files of a repository's commits, for a client that has been admitted. */
export class Files {
  #address;
  #shelf;
  #login;
  #scope;

  /**
   * @param {import('../../js/src/github.js').Address} address @param {import('./shelf.js').Shelf} shelf
   * @param {import('./access.js').Login} login @param {string} scope
   */
  constructor(address, shelf, login, scope) {
    this.#address = address;
    this.#shelf = shelf;
    this.#login = login;
    this.#scope = scope;
  }

  /** @param {string} commit @param {string} path @returns {Promise<BodyInit | null>} */
  async read(commit, path) {
    if (path === 'tail.json') return this.#derived(commit, path, () => this.#page(commit));
    if (path !== 'head.json' && path !== 'changes.tsv') return this.#plain(commit, path);
    // They are kept together, as only the commit's id proves that a revision has no changes.
    const both = await this.#derived(commit, 'revision', async () => (await this.#revision(commit)).files);
    const text = (await new Response(both).json())[path === 'head.json' ? 'head' : 'changes'];
    if (!text) throw notFound();
    return text;
  }

  /** @param {string} commit @param {string} path */
  async #plain(commit, path) {
    const name = this.#nameOf(commit, path);
    const kept = await this.#shelf.file(name);
    if (kept) return kept;
    const bytes = await readUpTo(await this.#download(commit, path), SMALL_BYTES_MAX);
    if (bytes) return this.#shelf.keep(name, bytes).then(() => bytes);
    // To feed the cache and a slow client at once would hold the difference in memory.
    await this.#shelf.keep(name, (await this.#download(commit, path)).body ?? new Uint8Array());
    return (await this.#shelf.file(name)) ?? (await this.#download(commit, path)).body;
  }

  /** JSON that is made once. @param {string} commit @param {string} path @param {() => Promise<object>} make */
  async #derived(commit, path, make) {
    const name = this.#nameOf(commit, path);
    const kept = await this.#shelf.file(name);
    if (kept) return kept;
    const bytes = utf8(JSON.stringify(await make()));
    await this.#shelf.keep(name, bytes);
    return bytes;
  }

  /**
   * A revision and those before it, down to a round number, so that every later reader asks for the same pages.
   * @param {string} commit @returns {Promise<import('../../js/src/revision.js').Files[]>}
   */
  async #page(commit, left = PAGE_REVISIONS) {
    const { files, head } = await this.#revision(commit);
    if (left === 1 || !tailGoesOn(head) || head.revision % PAGE_REVISIONS === 1) return [files];
    const kept = await this.#shelf.file(this.#nameOf(head.previous, 'tail.json'));
    return [files, ...(kept ? await new Response(kept).json() : await this.#page(head.previous, left - 1))];
  }

  /** It is checked, since it will be kept for ever. @param {string} commit */
  async #revision(commit) {
    const files = await readFiles(async (path) => {
      const response = await download(this.#address, `${commit}/${path}`, this.#login);
      const bytes = response && (await readUpTo(response, LOG_FILE_BYTES_MAX));
      return bytes && textOf(bytes);
    });
    if (!files) throw notFound();
    const { head } = await decodeRevision(files, commit).catch(() => {
      throw new Refusal(502, "GitHub's files don't make that commit of a log");
    });
    return { files, head };
  }

  /** @param {string} commit @param {string} path */
  async #download(commit, path) {
    const response = await download(this.#address, `${commit}/${path}`, this.#login);
    if (!response) throw notFound();
    return response;
  }

  /** @param {string} commit @param {string} path */
  #nameOf(commit, path) {
    return `file ${this.#scope} ${commit} ${path}`;
  }
}

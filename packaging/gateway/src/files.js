import { textOf, utf8 } from '../../js/src/bytes.js';
import { readUpTo } from '../../js/src/http.js';
import { decodeRevision, readFiles } from '../../js/src/revision.js';
import { download } from './origin.js';
import { notFound, Refusal } from './refusal.js';
import { SMALL_BYTES_MAX } from './shelf.js';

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
    if (path === 'revision.json') return this.#revision(commit);
    if (path !== 'head.json' && path !== 'changes.tsv') return this.#plain(commit, path);
    const text = (await new Response(await this.#revision(commit)).json())[path === 'head.json' ? 'head' : 'changes'];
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

  /**
   * Both files of a commit of the log, as JSON. They are checked, since they will be kept for ever, and kept together,
   * as only the commit's id proves that a revision has no changes.
   * @param {string} commit
   */
  async #revision(commit) {
    const name = this.#nameOf(commit, 'revision.json');
    const kept = await this.#shelf.file(name);
    if (kept) return kept;
    const files = await readFiles(async (path) => {
      const response = await download(this.#address, `${commit}/${path}`, this.#login);
      const bytes = response && (await readUpTo(response, LOG_FILE_BYTES_MAX));
      return bytes && textOf(bytes);
    });
    if (!files) throw notFound();
    await decodeRevision(files, commit).catch(() => {
      throw new Refusal(502, "GitHub's files don't make that commit of a log");
    });
    const both = utf8(JSON.stringify(files));
    await this.#shelf.keep(name, both);
    return both;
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

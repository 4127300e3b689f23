import { GitkvError } from './error.js';
import { baseUrl, bearer, failureOf, jsonOf, request } from './http.js';
import { canonical, Uuid } from './key.js';

/**
 * @import { Key } from './key.js'
 * @import { Edit, Finding, Listed } from './store.js'
 */

/** The server waits 30 s for its repository before it answers. */
const SILENCE_MAX_MS = 45_000;
const ANY_AGE = 2 ** 31 - 1;
/** For an answer that the repository may never have had, or not lately. */
const UNVOUCHED = { age: Infinity, stale: true };

/** @param {string | null} state @returns {import('./store.js').Pending | undefined} */
const pendingIn = (state) => (state === 'queued' || state === 'rejected' ? { state } : undefined);

/** Any store, through `gitkv serve`; see docs/http.md. */
export class Server {
  #url;
  #login;

  /** @param {string} url @param {string | undefined} token */
  constructor(url, token) {
    this.#url = baseUrl(url, 'server');
    this.#login = bearer(token);
  }

  /** @param {Key | Uuid} key @param {number} maxAge @param {boolean} withValue @returns {Promise<Finding>} */
  async find(key, maxAge, withValue) {
    const { reply, ...ofServer } = await this.#read(pathOf(key), maxAge, withValue ? 'GET' : 'HEAD');
    const pending = pendingIn(reply.headers.get('gitkv-state'));
    const freshness = pending ? { ...UNVOUCHED, ...pending } : ofServer;
    if (reply.status === 404) return freshness;
    if (!reply.ok) throw failureOf('the server', reply);
    const { headers, bytes } = reply;
    const uuid = headers.get('gitkv-uuid') ?? '';
    // The server takes a UUID that it doesn't know for a string key.
    if (key instanceof Uuid && uuid !== key.text) return ofServer;
    const size = withValue ? bytes.length : Number(headers.get('content-length'));
    const record = {
      uuid,
      size,
      revision: Number(headers.get('gitkv-revision')) || null,
      expires: headers.get('gitkv-expires'),
    };
    return { ...freshness, record, bytes };
  }

  /** @param {string} prefix @param {number} maxAge */
  async scan(prefix, maxAge) {
    const path = `/kv?limit=1000&prefix=${encodeURIComponent(prefix)}`;
    const { reply: first, ...freshness } = await this.#read(path, maxAge, 'GET');
    /** @type {Listed[]} */
    const records = [];
    for (let reply = first; ;) {
      const page = jsonOf('the server', reply);
      for (const { key, uuid, revision, size, state, expires = null } of page.records) {
        const pending = pendingIn(state);
        records.push({ key, uuid, revision: (!pending && revision) || null, size, expires, ...pending });
      }
      if (!page.next) return { records, ...(records.some(({ state }) => state) ? UNVOUCHED : freshness) };
      reply = await this.#ask(`${path}&cursor=${page.next}`, {});
    }
  }

  /** Whether it is in the repository. @param {Edit} edit @param {number} wait */
  async write({ key, bytes, ttl, expires }, wait) {
    if (key instanceof Uuid && !(await this.find(key, 0, false)).record) {
      throw new GitkvError('invalid', 'the store has no record with that UUID; name it by its key');
    }
    const parameters = [
      ttl !== undefined && `ttl=${ttl ? `${ttl}s` : 'never'}`,
      expires !== undefined && `expires=${encodeURIComponent(expires)}`,
      wait === 0 && 'no-wait',
    ].filter((parameter) => parameter !== false);
    const reply = await this.#ask(pathOf(key, parameters), { method: bytes ? 'PUT' : 'DELETE', body: bytes });
    if (!reply.ok && (bytes || reply.status !== 404)) throw failureOf('the server', reply);
    // A server that hasn't looked at the repository can't say that the key is gone from it.
    return reply.status !== 202 && !(wait === 0 && reply.status === 404);
  }

  /** @param {string} path @param {number} maxAge @param {string} method */
  async #read(path, maxAge, method) {
    const headers = { 'cache-control': `max-age=${Math.floor(maxAge)}` };
    const reply = await this.#ask(path, { method, headers });
    if (reply.status !== 503) return { reply, age: maxAge, stale: false };
    return { reply: await this.#ask(path, { method }), ...UNVOUCHED };
  }

  /** @param {string} path @param {{ method?: string, headers?: object, body?: import('./bytes.js').Bytes }} init */
  async #ask(path, init) {
    const silenceMaxMs = SILENCE_MAX_MS + (init.body?.length ?? 0) / 32;
    // After a 304 a browser's cache would give headers that the record has lost. To pass it by asks for no-cache,
    // unless another age is given.
    const headers = { ...this.#login, 'cache-control': `max-age=${ANY_AGE}`, ...init.headers };
    const reply = await request(this.#url + path, { ...init, headers, silenceMaxMs, cache: 'no-store' });
    // A proxy's page must pass for neither a value nor a missing key.
    const isJson = reply.headers.get('content-type')?.startsWith('application/json');
    const isOurs = reply.headers.has('gitkv-uuid') || (isJson && reply.status !== 404);
    // The server's own 502 says that the host has refused it.
    if (isOurs && reply.status === 502) throw new GitkvError('refused', failureOf('the server', reply).message);
    if (isOurs) return reply;
    throw new GitkvError('unreachable', `${this.#url} answered ${reply.status}, but not as gitkv serve does`);
  }
}

/** @param {Key | Uuid} key @param {string[]} parameters */
function pathOf(key, parameters = []) {
  if (key instanceof Uuid) return `/kv/${key.text}?${parameters.join('&')}`;
  return `/kv/${encodeURIComponent(canonical(key))}?${['json-key', ...parameters].join('&')}`;
}

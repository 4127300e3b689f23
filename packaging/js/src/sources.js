// The ranking of docs/sources.md, less git and GraphQL: a page may not use the one, nor the other without a token.

import { fromBase64, textOf } from './bytes.js';
import { GitkvError } from './error.js';
import { USER_AGENT } from './github.js';
import { baseUrl, bearer, jsonOf } from './http.js';
import { blobId } from './ids.js';
import { race } from './race.js';
import { decodeRevision, readFiles } from './revision.js';
import { Source } from './source.js';

/**
 * @typedef {{ commit: string, asOf: number }} Sighting The log's tip, and a time at which it surely was that, or 0.
 * @typedef {{ commit?: string, path: string, blob: string, size?: number }} Wanted
 */

const RAW_AGE_MAX_MS = 300_000;
const STRANGER_BYTES_MAX = 20_000_000;
const PUBLIC_CDNS = [
  'https://cdn.jsdelivr.net/gh/{owner}/{repo}@{ref}/{path}',
  'https://rawcdn.githack.com/{owner}/{repo}/{ref}/{path}',
  'https://cdn.statically.io/gh/{owner}/{repo}@{ref}/{path}',
];

/** @param {unknown} text */
function commitIn(text) {
  if (typeof text === 'string' && /^[0-9a-f]{40}\s*$/.test(text)) return text.trim();
  throw new GitkvError('unreachable', 'a source answered with no commit id');
}

/** @param {(Source | undefined)[]} sources */
const healthyFirst = (sources) =>
  sources.filter((source) => source !== undefined).sort((one, other) => +one.isAiling - +other.isAiling);

export class Sources {
  #address;
  #isAnonymous;
  #gateway;
  #raw;
  #rest;
  /** @type {Map<string, Source>} */
  #strangers = new Map();

  /** @param {import('./github.js').Address} address @param {{ token?: string, gateway?: string }} options */
  constructor(address, { token, gateway }) {
    const login = bearer(token);
    const url = gateway && `${baseUrl(gateway, 'gateway')}/${address.owner}/${address.repo}`;
    if (token && url && url.startsWith('http:') && address.git.startsWith('https:')) {
      throw new GitkvError('invalid', "the gateway gets the token, so it must be an https URL, as the store's is");
    }
    this.#address = address;
    this.#isAnonymous = !token;
    this.#gateway = url ? new Source('the gateway', (ref, path) => `${url}/${ref}/${path}`, login) : undefined;
    this.#raw = new Source('raw', (ref, path) => `${address.raw}/${ref}/${path}`, login);
    this.#rest = new Source('the API', (ref, path) => `${address.api}/contents/${path}?ref=${ref}`, {
      ...login,
      ...USER_AGENT,
      accept: 'application/vnd.github.raw+json',
    });
  }

  /**
   * Those to ask for the log's tip, best first.
   * @param {number} maxAgeMs @returns {((signal: AbortSignal) => Promise<Sighting | undefined>)[]}
   */
  lookouts(maxAgeMs) {
    const ranked = maxAgeMs > RAW_AGE_MAX_MS ? [this.#raw, this.#rest] : [this.#rest, this.#raw];
    return healthyFirst([this.#gateway, ...ranked]).map((source) => (signal) => {
      if (source === this.#raw) return this.#tipFromRaw(signal);
      return source === this.#rest ? this.#tipFromApi(signal) : this.#tipFromGateway(source, maxAgeMs, signal);
    });
  }

  /** @param {Source} gateway @param {number} maxAgeMs @param {AbortSignal} signal */
  async #tipFromGateway(gateway, maxAgeMs, signal) {
    const now = Date.now();
    const headers = { 'cache-control': `max-age=${Math.floor(maxAgeMs / 1000)}` };
    const reply = await gateway.get(gateway.urlOf('refs', 'heads/gitkv'), { signal, headers, bytesMax: 64 });
    const age = Number(reply?.headers.get('age')) || 0;
    return reply && { commit: commitIn(textOf(reply.bytes)), asOf: now - 1000 * age };
  }

  /** @param {AbortSignal} signal */
  async #tipFromApi(signal) {
    const [asOf, url] = [Date.now(), `${this.#address.api}/git/ref/heads/gitkv`];
    const headers = { accept: 'application/vnd.github+json' };
    const reply = await this.#rest.get(url, { signal, headers, cache: 'no-store' });
    return reply && { commit: commitIn(jsonOf('the API', reply).object.sha), asOf };
  }

  /** @param {AbortSignal} signal */
  async #tipFromRaw(signal) {
    const asOf = Date.now() - RAW_AGE_MAX_MS;
    const files = await readFiles((path) => this.#raw.text('gitkv', path, { signal, cache: 'no-store' }));
    if (!files) return undefined;
    // The two files may have been cached at different times. Then they make no commit, but name the one before.
    const { commit, head } = await decodeRevision(files);
    const exists = await this.#raw.text(commit, 'head.json', { signal });
    return exists ? { commit, asOf } : { commit: commitIn(head.previous), asOf: 0 };
  }

  /** That commit of the log. @param {string} commit */
  async revision(commit) {
    const revision = await race(
      healthyFirst([this.#gateway, this.#raw, this.#rest]).map((source) => async (signal) => {
        const both = source === this.#gateway && (await source.text(commit, 'revision.json', { signal }));
        const files = both ? JSON.parse(both) : await readFiles((path) => source.text(commit, path, { signal }));
        return files && decodeRevision(files, commit);
      }),
    );
    if (revision) return revision;
    throw new GitkvError('unreachable', `no source has the log's commit ${commit}`);
  }

  /**
   * A file whose blob id is known. Without a commit, only the API has it.
   * @param {Wanted} wanted
   * @param {{ uuid: string, settings: Record<string, string> }} [lasting] Given if a stranger may keep it for good.
   */
  async file({ commit, path, blob, size }, lasting) {
    const isShared = lasting && this.#isAnonymous && (size ?? 0) <= STRANGER_BYTES_MAX;
    const [sharedGateway, cdn] = isShared ? this.#strangersFor(lasting.uuid, lasting.settings) : [];
    const byUrl = commit ? [this.#gateway, sharedGateway, this.#raw, cdn] : [];
    const bytes = await race(
      healthyFirst([...byUrl, this.#rest]).map((source) => async (signal) => {
        const hint = isShared && source === this.#gateway ? '?lasting' : '';
        const url =
          commit && source !== this.#rest ? source.urlOf(commit, path) : `${this.#address.api}/git/blobs/${blob}`;
        const reply = await source.get(url + hint, { signal, bytesMax: size, referrerPolicy: 'no-referrer' });
        if (!reply || (await blobId(reply.bytes)) === blob) return reply?.bytes;
        throw new GitkvError('unreachable', `${source.name} sent wrong bytes`);
      }),
    );
    if (bytes) return bytes;
    throw new GitkvError('unreachable', `no source has the blob ${blob}`);
  }

  /** @param {string} uuid @param {Record<string, string>} settings */
  #strangersFor(uuid, { gateway = 'off', cdns = 'on' }) {
    const { owner, repo, isDotCom, git } = this.#address;
    const patterns = cdns === 'on' && isDotCom ? PUBLIC_CDNS : cdns.split(' ');
    return [`${gateway}/{owner}/{repo}/{ref}/{path}`, patterns[fromBase64(uuid)[0] % patterns.length]].map(
      (pattern) => {
        if (!(git.startsWith('https:') ? /^https:\/\// : /^https?:\/\//).test(pattern)) return undefined;
        const url = pattern.replaceAll('{owner}', owner).replaceAll('{repo}', repo);
        const urlOf = (/** @type {string} */ ref, /** @type {string} */ path) =>
          url.replaceAll('{ref}', ref).replaceAll('{path}', path);
        if (!this.#strangers.has(url)) this.#strangers.set(url, new Source(url.split('/')[2], urlOf));
        return this.#strangers.get(url);
      },
    );
  }
}

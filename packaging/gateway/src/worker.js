// The gateway; docs/gateway.md describes it.

import { locate } from '../../js/src/github.js';
import { Access, ANONYMOUS, scopeOf } from './access.js';
import { Blocklist } from './blocklist.js';
import { Files } from './files.js';
import { notFound, Refusal } from './refusal.js';
import { readSettings } from './settings.js';
import { Shelf, YEAR_SECONDS } from './shelf.js';

/** @import { Environment } from './settings.js' */

const BRANCH = String.raw`refs/heads/(?<branch>gitkv(?:-[a-z]+)?|[\w-]{27})`;
const FILE = String.raw`(?:head|revision|manifest|keys?)\.json|(?:value|times)\.txt|(?:changes|digest|latest/\d{1,9})\.tsv|receipts\.jsonl`;
/** Only what a store has, so that it serves no other content of the repository. */
const ROUTE = new RegExp(
  String.raw`^/(?<owner>[\w-]+)/(?<repo>[\w.-]+)/(?:${BRANCH}|(?<commit>[0-9a-f]{40})/(?<path>${FILE}))$`,
);

/** Any page may ask, since no cookie admits anyone. No answer is of a type that a browser would run. */
const ON_EVERY_ANSWER = {
  'access-control-allow-origin': '*',
  'access-control-expose-headers': 'Age, Retry-After',
  'content-security-policy': 'sandbox',
  'x-content-type-options': 'nosniff',
};
const ON_PREFLIGHT = {
  'access-control-allow-methods': 'GET, HEAD',
  'access-control-allow-headers': 'Authorization, Cache-Control',
  'access-control-max-age': '86400',
};

/** @param {Headers} headers */
function tokenIn(headers) {
  const header = headers.get('authorization');
  const [, token] = header?.match(/^(?:bearer|token) +([!-~]{1,1000})$/i) ?? [];
  if (header && !token) throw new Refusal(400, 'send a GitHub token as Authorization: Bearer TOKEN');
  return token;
}

/** @param {Headers} headers */
function wantedAgeMs(headers) {
  const directives = headers.get('cache-control') ?? headers.get('pragma') ?? '';
  if (/\bno-(cache|store)\b/i.test(directives)) return 0;
  return 1000 * Number(directives.match(/\bmax-age="?(\d+)/i)?.[1] ?? Infinity);
}

/** @param {Request} request @param {Environment} environment */
async function answer({ method, url, headers }, environment) {
  if (method === 'OPTIONS') return new Response(null, { status: 204, headers: ON_PREFLIGHT });
  if (method !== 'GET' && method !== 'HEAD') throw new Refusal(405, 'the gateway only reads');
  const settings = readSettings(environment);
  const { origin, pathname, searchParams } = new URL(url);
  const { owner, repo, branch, commit, path } = pathname.match(ROUTE)?.groups ?? {};
  if (!repo || repo.endsWith('.git') || !settings.serves(owner, repo)) throw notFound();

  const address = locate(`${settings.host}/${owner}/${repo}`);
  const shelf = new Shelf(await caches.open('gitkv'), origin);
  const access = new Access(address, {
    shelf,
    blocklist: new Blocklist(shelf, headers.get('cf-connecting-ip') ?? ''),
    token: tokenIn(headers),
    maxAgeMs: settings.maxAgeMs,
    wantedAgeMs: wantedAgeMs(headers),
  });
  if (branch) {
    const { value, ageMs } = await access.branch(branch);
    if (!value) throw notFound();
    return new Response(`${value}\n`, {
      headers: { 'cache-control': 'no-store', age: String(Math.ceil(ageMs / 1000)) },
    });
  }

  const { login, isRecent } = await access.admit();
  const isPublic = login === ANONYMOUS;
  const caching = { 'cache-control': isPublic ? `public, max-age=${YEAR_SECONDS}, immutable` : 'no-store' };
  // Only the client, which has the log, knows that a value neither expires nor is encrypted.
  if (settings.cdn && isPublic && path === 'value.txt' && searchParams.has('lasting')) {
    const parts = /** @type {Record<string, string>} */ ({ owner, repo, ref: commit, path });
    const location = settings.cdn.replace(/{(owner|repo|ref|path)}/g, (_, name) => parts[name]);
    return new Response(null, { status: 302, headers: { ...caching, location } });
  }
  // The gateway's token might still read a repository that has become private.
  const reader = isPublic && isRecent && settings.ownToken ? { token: settings.ownToken, id: 'gateway' } : login;
  const body = await new Files(address, shelf, reader, scopeOf(address, isPublic)).read(commit, path);
  const type = path === 'value.txt' ? 'application/octet-stream' : 'text/plain; charset=utf-8';
  return new Response(body, { headers: { ...caching, 'content-type': type } });
}

export default {
  /** @param {Request} request @param {Environment} environment @param {{ waitUntil(work: unknown): void }} context */
  async fetch(request, environment, context) {
    const answering = answer(request, environment).catch((error) =>
      (error instanceof Refusal ? error : new Refusal(502, error.message)).response(),
    );
    // A client that races its sources hangs up on a cold cache, which should be filled all the same.
    context.waitUntil(answering);
    const response = await answering;
    for (const [name, value] of Object.entries(ON_EVERY_ANSWER)) response.headers.set(name, value);
    return response;
  },
};

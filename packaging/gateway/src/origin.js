// GitHub. Branches are looked up over Git's own protocol, which has no hourly quota and is never cached.

import { textOf } from '../../js/src/bytes.js';
import { bearer, pauseMs, readUpTo } from '../../js/src/http.js';
import { Refusal } from './refusal.js';

/** @import { Address } from '../../js/src/github.js' */

const SILENCE_MAX_MS = 5000;
const REST_AFTER_SILENCE_MS = 10_000;

/** Until when each service, for a repository and login, is left alone. @type {Map<string, number>} */
const resting = new Map();

/**
 * The answer, with its body yet to be read, unless that is an outage or a rate limit.
 * @param {string} service @param {string} url @param {RequestInit} init
 */
async function ask(service, url, init) {
  for (const [name, until] of resting) if (until <= Date.now()) resting.delete(name);
  const until = resting.get(service);
  if (until) throw new Refusal(503, 'GitHub is silent, or has asked for a pause', until - Date.now());
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), SILENCE_MAX_MS);
  // A redirect would take the token along.
  const response = await fetch(url, { ...init, redirect: 'manual', signal: stop.signal }).catch(() => undefined);
  clearTimeout(timer);
  const restMs = response ? pauseMs(response) : stop.signal.aborted ? REST_AFTER_SILENCE_MS : 0;
  if (restMs > 0) resting.set(service, Date.now() + restMs);
  if (response?.status === 200) return response;
  await response?.body?.cancel();
  if (response && !restMs && [401, 403, 404].includes(response.status)) return undefined;
  const cause = response?.headers.has('location') ? 'has moved the repository' : `answered ${response?.status}`;
  throw new Refusal(503, `GitHub ${response ? cause : "can't be reached"}`, restMs);
}

/** @param {string} text */
const packet = (text) => (text.length + 4).toString(16).padStart(4, '0') + text;

/**
 * A branch's commit; null if there is no such branch; undefined if the token, or the lack of one, is refused.
 * @param {Address} address @param {string} branch @param {import('./access.js').Login} login
 */
export async function lookUp(address, branch, { token, id }) {
  const response = await ask(`${address.git} ${id}`, `${address.git}/git-upload-pack`, {
    method: 'POST',
    headers: {
      ...(token && { authorization: `Basic ${btoa(`x-access-token:${token}`)}` }),
      'content-type': 'application/x-git-upload-pack-request',
      'git-protocol': 'version=2',
      'user-agent': 'git/2 (gitkv gateway)',
    },
    body: `${packet('command=ls-refs\n')}0001${packet(`ref-prefix refs/heads/${branch}\n`)}0000`,
  });
  if (!response) return undefined;
  const refs = textOf((await readUpTo(response, 1 << 20)) ?? new Uint8Array());
  // A 200 of another type may be a page to log in on.
  if (response.headers.get('content-type') !== 'application/x-git-upload-pack-result' || !/(^|\n)0000$/.test(refs)) {
    throw new Refusal(503, "GitHub's answer is not a list of refs");
  }
  return refs.match(`([0-9a-f]{40}) refs/heads/${branch}\n`)?.[1] ?? null;
}

/**
 * The response for a file, or nothing if there is none.
 * @param {Address} address @param {string} path COMMIT/PATH @param {import('./access.js').Login} login
 */
export function download(address, path, { token, id }) {
  return ask(`${address.raw} ${id}`, `${address.raw}/${path}`, { headers: bearer(token) });
}

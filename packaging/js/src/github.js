// The gateway uses this too.

import { GitkvError } from './error.js';
import { baseUrl } from './http.js';

const GITHUB = 'https://github.com';

/** @typedef {ReturnType<typeof locate>} Address */

/**
 * Where a repository's services are, on github.com or GitHub Enterprise Server.
 * @param {string} store `gh:OWNER/REPO`, `OWNER/REPO`, or its URL.
 */
export function locate(store) {
  const form = /^(?:gh:|(https?:\/\/[^/]+)\/)?([\w-]+)\/(?!\.\.?\/?$)([\w.-]+?)(?:\.git)?\/?$/;
  const [, given = GITHUB, owner, repo] = String(store).trim().match(form) ?? [];
  if (!repo) throw new GitkvError('invalid', 'the store must be gh:OWNER/REPO, or the URL of a repository on GitHub');
  const host = baseUrl(given, 'the store');
  const isDotCom = /^https?:\/\/(www\.)?github\.com$/i.test(host);
  const name = `${owner}/${repo}`;
  return {
    owner,
    repo,
    isDotCom,
    git: `${isDotCom ? GITHUB : host}/${name}.git`,
    api: `${isDotCom ? 'https://api.github.com' : `${host}/api/v3`}/repos/${name}`,
    raw: `${isDotCom ? 'https://raw.githubusercontent.com' : `${host}/raw`}/${name}`,
  };
}

/** The API refuses a request with none, and Workers send none. A browser sends its own. */
export const USER_AGENT = /** @type {Record<string, string>} */ (
  'importScripts' in globalThis || 'document' in globalThis ? {} : { 'user-agent': 'gitkv' }
);

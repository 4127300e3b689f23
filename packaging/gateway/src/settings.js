import { baseUrl } from '../../js/src/http.js';
import { Refusal } from './refusal.js';

/**
 * @typedef {Record<string, string | number | undefined>} Environment
 * @typedef {ReturnType<typeof readSettings>} Settings
 */

/** docs/gateway.md describes the variables. @param {Environment} environment */
export function readSettings(environment) {
  const variable = (/** @type {string} */ name) => String(environment[name] ?? '').trim();
  /** @type {string[]} */
  const repositories =
    variable('REPOSITORIES')
      .toLowerCase()
      .match(/[^\s,;]+/g) ?? [];
  if (repositories.length === 0 || !repositories.every((name) => /^[\w-]+\/([\w.-]+|\*)$/.test(name))) {
    throw new Refusal(500, "set the gateway's variable REPOSITORIES to those that it serves, as: ann/store, my-org/*");
  }
  const minutes = Number(variable('BRANCH_MINUTES') || 5);
  if (!(minutes >= 0)) throw new Refusal(500, "the gateway's variable BRANCH_MINUTES must be a number, as 5 or 0.5");
  const cdn = variable('CDN');
  if (cdn && !/^https?:\/\/[^{/]+\/(?=.*{ref})(?=.*{path})\S+$/.test(cdn)) {
    throw new Refusal(500, "the gateway's variable CDN must be a URL with {ref} and {path} after its host");
  }
  return {
    /** @param {string} owner @param {string} repo */
    serves: (owner, repo) =>
      [`${owner}/${repo}`, `${owner}/*`].some((name) => repositories.includes(name.toLowerCase())),
    maxAgeMs: minutes * 60_000,
    host: baseUrl(variable('GITHUB_URL') || 'https://github.com', "the gateway's variable GITHUB_URL"),
    ownToken: variable('GITHUB_TOKEN') || undefined,
    cdn,
  };
}

// The three ways of docs/publishing.md to hand over a batch.

import { GitkvError, refuseOthers } from './error.js';
import { USER_AGENT } from './github.js';
import { baseUrl, bearer, jsonOf, request } from './http.js';

/**
 * @typedef {{ workflow: { token: string, ref?: string } }
 *   | { redis: { url: string, token: string } }
 *   | { webhook: { url: string, token: string } }} Publish
 *
 * @typedef {object} Relay
 * @property {(batch: string, store: string) => Promise<unknown>} send
 * @property {(batch: string, seconds: number) => Promise<Verdict | undefined>} [await] Given if it tells the outcome.
 *
 * @typedef {{ refused?: number[], reason?: string }} Verdict
 */

const DISPATCH_CHARACTERS_MAX = 65_535;

/**
 * Posts a body, if there is one.
 * @param {string} who @param {string} url @param {Record<string, string>} headers @param {string} [body]
 */
async function call(who, url, headers, body, waitSeconds = 0) {
  const post = body && { method: 'POST', body, headers: { ...headers, 'content-type': 'application/json' } };
  const silenceMaxMs = 10_000 + 1000 * waitSeconds + (body?.length ?? 0) / 32;
  return jsonOf(who, await request(url, { headers, silenceMaxMs, ...post }));
}

/** @param {string} api @param {{ token: string, ref?: string }} options @returns {Relay} */
function workflow(api, { token, ref, ...others }) {
  refuseOthers(others);
  const headers = { ...bearer(token), ...USER_AGENT };
  const url = `${api}/actions/workflows/gitkv-apply.yml/dispatches`;
  return {
    async send(batch) {
      if (JSON.stringify({ batch }).length > DISPATCH_CHARACTERS_MAX) {
        throw new GitkvError(
          'invalid',
          'a workflow takes values of up to 44 KiB; publish through Redis or the webhook',
        );
      }
      ref ??= (await call('GitHub', api, headers)).default_branch;
      await call('the dispatch of gitkv-apply.yml', url, headers, JSON.stringify({ ref, inputs: { batch } }));
    },
  };
}

/** Upstash's REST interface. @param {{ url: string, token: string }} options @returns {Relay} */
function redis({ url, token, ...others }) {
  refuseOthers(others);
  const [pipeline, headers] = [`${baseUrl(url, "Redis's REST url")}/pipeline`, bearer(token)];
  return {
    async send(batch, store) {
      const stream = `gitkv:${store}:batches`;
      const commands = [
        ['XADD', stream, '*', 'batch', batch],
        ['PUBLISH', stream, ''],
      ];
      // If only the second fails, the publisher finds the batch within a minute.
      const [{ error }] = await call('Redis', pipeline, headers, JSON.stringify(commands));
      if (error) throw new GitkvError('refused', `Redis answered: ${error}`);
    },
  };
}

/** @param {{ url: string, token: string }} options @returns {Relay} */
function webhook({ url, token, ...others }) {
  refuseOthers(others);
  const [base, headers] = [baseUrl(url, "the webhook's url"), bearer(token)];
  return {
    send: (batch) => call('the webhook', `${base}/batch`, headers, batch),
    async await(batch, seconds) {
      const wait = Math.min(Math.ceil(seconds), 60);
      const outcome = await call('the webhook', `${base}/batch?wait=${wait}`, headers, batch, wait);
      return outcome.published ? { refused: outcome.refused, reason: outcome.rejected?.[0]?.reason } : undefined;
    },
  };
}

/** @param {Publish} publish @param {import('./github.js').Address} address */
export function relayFor(publish, address) {
  if (Object.keys(publish).length === 1) {
    if ('workflow' in publish) return workflow(address.api, publish.workflow);
    if ('redis' in publish) return redis(publish.redis);
    if ('webhook' in publish) return webhook(publish.webhook);
  }
  throw new GitkvError('invalid', 'publish is an object with one of workflow, redis and webhook');
}

// The globals of the scripts that `js` runs.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';

import * as client from '../../packaging/js/src/index.js';

const { env } = process;
const requestsFile = `${env.HOME}/github/requests`;
const realNow = Date.now;
let shiftMs = 0;
Date.now = () => realNow() + shiftMs;

// Unless $HEDGE is set no source is ever late, so that which are asked doesn't depend on the machine's load.
const realSetTimeout = setTimeout;
globalThis.setTimeout = (call, ms, ...rest) =>
  realSetTimeout(call, call.name === 'startNext' && !env.HEDGE ? 60_000 : ms, ...rest);

Object.assign(globalThis, client, {
  assert,
  env,
  is: assert.deepEqual,
  /** A client of $STORE, through the gateway if one runs. */
  open: (options) => new client.Store({ repository: env.STORE, gateway: env.WORKER || undefined, ...options }),
  text: async (store, ...what) => (await store.get(...what)).text,
  keys: async (store, ...what) => (await store.scan(...what)).records.map(({ key }) => key),
  fails: (promise, fault, message = /./) => assert.rejects(promise, { name: 'GitkvError', fault, message }),
  /** Moves this process's clock. */
  passTime: (seconds) => (shiftMs += 1000 * seconds),
  sh: async (script) => (await promisify(execFile)('bash', ['-ec', `source ~/functions; ${script}`])).stdout.trimEnd(),
  /** What the GitHub double was asked for since the last call. */
  requests() {
    const lines = readFileSync(requestsFile, 'utf8').trim();
    writeFileSync(requestsFile, '');
    return JSON.parse(`[${lines.split('\n')}]`);
  },
  helper: (name) => import(`./${name}.js`),
});

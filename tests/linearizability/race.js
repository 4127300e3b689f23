// Has clients race with exact writes, while some are killed or time out, and checks that each round is linearizable.
//
// usage: node race.js STORE...
//
// It runs a machine for each STORE, in the current directory, and the first two have two clients each. If there is a
// git-host, it fails pushes and loses answers.
//
//   RACE_SEED     1. It fixes the choices, but not how they interleave
//   RACE_ROUNDS   2

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';

import { findViolation } from './checker.js';
import { chooseCommand, KEYS, read } from './commands.js';

const COMMANDS_PER_CLIENT = 8;
const FAULTS = ['fail-push', 'lose-reply'];
const EXIT = { done: 0, notSo: 1, error: 3, queued: 4 };

const seed = process.env.RACE_SEED ?? '1';
const machines = process.argv.slice(2).map((store, index) => ({ store, state: resolve(`state-${index}`) }));
const tally = { done: 0, 'not so': 0, withdrawn: 0, killed: 0, 'timed out': 0 };
let clock = 0;
/** Of a recent command that ran to its end. Trouble is timed by it, so it strikes at any point on any machine. */
let usualMilliseconds = 100;

function makeRandom(name) {
  let draws = 0;
  const below = (bound) => createHash('sha1').update(`${seed} ${name} ${++draws}`).digest().readUInt32BE() % bound;
  return { below, oneIn: (odds) => below(odds) === 0, pick: (choices) => choices[below(choices.length)] };
}

async function gitkv(machine, { args, input }, { timeout = 300_000, signal, after } = {}) {
  const child = spawn('gitkv', ['-s', machine.store, ...args, '--timeout', `${timeout}ms`], {
    env: { ...process.env, GITKV_STATE_DIR: machine.state },
  });
  child.stdin.on('error', () => {}).end(input); // It may be dead already.
  const timer = signal && setTimeout(() => child.kill(signal), after);
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  clearTimeout(timer);
  return { code: code ?? (child.killed ? 'killed' : 'crashed'), output, errors };
}

function chooseTrouble(random) {
  if (!random.oneIn(3)) return undefined;
  const after = 1 + Math.round((usualMilliseconds * random.below(120)) / 100);
  return random.pick([{ signal: 'SIGKILL', after }, { signal: 'SIGTERM', after }, { timeout: after }]);
}

/** Adds the call to the history, unless it says that it did nothing. Then any trace of it is a violation. */
async function perform(client, command, history, trouble) {
  const { operation, args } = command;
  const [start, began] = [++clock, performance.now()];
  const { code, output, errors } = await gitkv(client.machine, command, trouble);
  const call = { client: client.name, args, operation, start, end: ++clock };
  if (!trouble) usualMilliseconds += (performance.now() - began - usualMilliseconds) / 4;
  // A read that can't reach the repository warns of that, and promises nothing.
  if (operation.get && errors.includes('using revision')) return trouble ? undefined : perform(client, command, history);
  if (operation.get && code === 'killed') return;
  if (code === EXIT.error && trouble) return void tally.withdrawn++;
  if (code === 'killed' || (code === EXIT.queued && trouble)) {
    tally[code === 'killed' ? code : 'timed out']++;
    return void history.push(call);
  }
  if (code !== EXIT.done && code !== EXIT.notSo) throw new Error(`gitkv ${args.join(' ')}: ${code}: ${errors}`);
  tally[code === EXIT.done ? 'done' : 'not so']++;
  if (operation.get) client.seen[operation.get] = code === EXIT.done ? JSON.parse(output) : undefined;
  const printed = operation.get ? client.seen[operation.get]?.value : output.trim();
  history.push({ ...call, answer: code === EXIT.done ? printed : null });
}

async function work(client, history) {
  for (let done = 0; done < COMMANDS_PER_CLIENT; ++done)
    await perform(client, chooseCommand(client.random, client.seen), history, chooseTrouble(client.random));
}

/** A write that got no answer may be sent by any later command on its machine. After a sync, none is left. */
async function settle(history) {
  for (const machine of machines) {
    const { code, errors } = await gitkv(machine, { args: ['sync'] });
    if (code !== EXIT.done) throw new Error(`gitkv sync: ${code}: ${errors}`);
  }
  for (const call of history) if (call.answer === undefined) call.end = clock;
}

/** Returns the state that it leaves. */
async function playRound(clients, initial, random) {
  const history = [];
  const fault = existsSync('host') && `host/${random.pick(FAULTS)}`;
  if (fault) writeFileSync(fault, String(3 + random.below(4)));
  await Promise.all(clients.map((client) => work(client, history)));
  if (fault) rmSync(fault);
  await settle(history);
  const reader = random.pick(clients);
  for (const key of KEYS) await perform(reader, read(key), history);

  const violation = findViolation(history, initial);
  if (violation) {
    for (const call of history) console.error(JSON.stringify(call));
    throw new Error(`not linearizable from ${JSON.stringify(initial)}; stuck at ${JSON.stringify(violation)}`);
  }
  return Object.fromEntries(KEYS.filter((key) => reader.seen[key]).map((key) => [key, reader.seen[key].value]));
}

const clients = [...machines, ...machines.slice(0, 2)].map((machine, name) => ({
  machine,
  name,
  random: makeRandom(name),
  seen: {},
}));
const random = makeRandom('rounds');
console.log(`RACE_SEED=${seed}`);
let state = {};
for (let round = 0; round < Number(process.env.RACE_ROUNDS ?? 2); ++round) state = await playRound(clients, state, random);
console.log(Object.entries(tally).map(([outcome, count]) => `${outcome}: ${count}`).join('; '));
if (!tally.done || !tally['not so'] || !tally.killed) throw new Error('the run was too tame to tell anything');

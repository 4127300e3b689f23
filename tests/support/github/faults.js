// faults/SERVICE holds a JSON object that says how that service misbehaves. The services are fetch, push, rest,
// graphql, raw, cdn and gateway; git, origin and all name several.
//
//   down: true            connections are dropped
//   silent: true          requests wait for as long as this is set
//   delay: MS             before each answer
//   slow: MS, share: 0.05 a further delay, for that share of the requests, chosen by a seeded hash
//   status: N             every answer; with `headers` and `body`, if given
//   redirect: URL         every request is sent on there
//   reroute: [FROM, TO]   in the path of each request, as by a server that hasn't heard of a rename;
//                         with `only: TEXT`, of those whose body has that
//   limit: N, window: S   requests past N in S seconds (60) are refused, each service in its own way
//   lose_reply: true      the request is carried out, and then the connection dropped
//   corrupt: true         a bit of each answer is flipped
//   replace: [FROM, TO]   in the text of each answer
//   pad: N                so many bytes are added to each answer

import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

import { json, text } from './replies.js';
import { readState } from './state.js';

const GROUPS = { fetch: ['origin', 'git'], push: ['origin', 'git'], rest: ['origin'], graphql: ['origin'] };

function faultsOf(service) {
  const names = ['all', ...(GROUPS[service] ?? []), service];
  return Object.assign({}, ...names.map((name) => JSON.parse(readState(`faults/${name}`) ?? '{}')));
}

const counts = {};

function isAmong(share, service) {
  counts[service] = (counts[service] ?? 0) + 1;
  return createHash('sha1').update(`${service} ${counts[service]}`).digest().readUInt32BE() < share * 2 ** 32;
}

const admitted = {};

function refusalPast({ limit, window = 60 }, service) {
  const now = Date.now() / 1000;
  const recent = (admitted[service] = (admitted[service] ?? []).filter((time) => time > now - window));
  if (recent.length < limit) return void recent.push(now);
  const reset = Math.ceil((recent[0] ?? now) + window);
  const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(reset) };
  const message = 'API rate limit exceeded';
  if (service === 'graphql') return json(200, { errors: [{ type: 'RATE_LIMITED', message }] }, spent);
  if (service === 'rest') return json(403, { message }, spent);
  return text(429, 'Too many requests', { 'retry-after': String(Math.ceil(reset - now)) });
}

function damage(body, { corrupt, replace, pad }) {
  const bytes = replace ? Buffer.from(body.toString().replaceAll(...replace)) : Buffer.from(body);
  if (corrupt) bytes[bytes.length >> 1] ^= 1;
  return pad ? Buffer.concat([bytes, Buffer.alloc(pad, ' ')]) : bytes;
}

/** The reply of `serve`, as the service's faults leave it; undefined to drop the connection. */
export async function withFaults(service, request, serve) {
  while (faultsOf(service).silent) await sleep(20);
  const faults = faultsOf(service);
  if (faults.down) return undefined;
  const delay = (faults.delay ?? 0) + (faults.slow && isAmong(faults.share ?? 1, service) ? faults.slow : 0);
  if (delay) await sleep(delay);
  if (faults.status) return text(faults.status, faults.body ?? '', faults.headers);
  if (faults.redirect) return text(307, '', { location: faults.redirect + request.path });
  if (faults.reroute && request.body.includes(faults.only ?? '')) request.path = request.path.replace(...faults.reroute);
  const isAdvertisement = service === 'push' && request.method !== 'POST';
  const reply = (faults.limit !== undefined && !isAdvertisement && refusalPast(faults, service)) || (await serve());
  if (faults.lose_reply && !isAdvertisement) return undefined;
  return reply.status === 200 ? { ...reply, body: damage(reply.body, faults) } : reply;
}

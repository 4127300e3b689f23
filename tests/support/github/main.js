// A stand-in for GitHub and the caches in front of it, on loopback, over real bare repositories.
//
// usage: node main.js DIRECTORY
//
// All its state is files in DIRECTORY, so a test may read and change them at any time; github.bash does. Once it
// listens, it writes its three URLs to DIRECTORY/urls:
//
//   the host      /OWNER/NAME.git, /api/v3, /api/graphql and /raw, as GitHub Enterprise Server lays them out
//   the CDNs      /ANY-NAME/OWNER/NAME/COMMIT/PATH
//   a gateway     as docs/sources.md describes

import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

import { serveCdn, serveGateway, serveRaw } from './caches.js';
import { withFaults } from './faults.js';
import { serveGit } from './git.js';
import { serveGraphql } from './graphql.js';
import { Refusal } from './replies.js';
import { serveRest } from './rest.js';
import { stateFile, writeState } from './state.js';
import { tokenIn } from './tokens.js';

function hostService({ path, query }) {
  if (path === '/api/graphql') return ['graphql', serveGraphql];
  if (path.startsWith('/api/v3/')) return ['rest', serveRest];
  if (path.startsWith('/raw/')) return ['raw', serveRaw];
  return [path.endsWith('/git-receive-pack') || query.includes('git-receive-pack') ? 'push' : 'fetch', serveGit];
}

async function answer(incoming, outgoing, chooseService) {
  const [path, query = ''] = incoming.url.split('?');
  const { method, headers } = incoming;
  const request = { method, path, query, headers, token: tokenIn(headers), body: await buffer(incoming) };
  const [service, serve] = chooseService(request);
  const body = service === 'rest' || service === 'graphql' ? request.body.toString() : undefined;
  const line = JSON.stringify({ service, method, path, query, token: request.token, body });
  appendFileSync(stateFile('requests'), `${line}\n`);

  const reply = await withFaults(service, request, async () => {
    try {
      return await serve(request);
    } catch (error) {
      if (error instanceof Refusal) return error.reply;
      throw error;
    }
  });
  if (reply) outgoing.writeHead(reply.status, reply.headers).end(reply.body);
  else outgoing.destroy();
}

async function listen(chooseService) {
  const server = createServer({ keepAliveTimeout: 600_000 }, (incoming, outgoing) => {
    answer(incoming, outgoing, chooseService).catch((error) => {
      console.error(error);
      outgoing.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

const urls = await Promise.all([hostService, () => ['cdn', serveCdn], () => ['gateway', serveGateway]].map(listen));
writeState('urls', urls.join(' ') + '\n');

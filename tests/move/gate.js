// Stands between one client and the GitHub double, to stop it after a chosen request that changes something.
//
// usage: node gate.js URL DIRECTORY
//
// It writes its own URL to DIRECTORY/url, and adds a line to DIRECTORY/changes for each such request: its number, method,
// path, and the start of its body. If DIRECTORY/hold has a pattern that matches the line, the request is carried out,
// DIRECTORY/held is made, and the answer waits until DIRECTORY/hold is removed.

import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const [upstream, directory] = process.argv.slice(2);
const read = (name) => (existsSync(`${directory}/${name}`) ? readFileSync(`${directory}/${name}`, 'utf8') : '');

async function holdIfAsked({ method, url }, body) {
  const start = body.toString('latin1', 0, 300).replace(/[^ -~]/g, ' ');
  const line = `${read('changes').split('\n').length} ${method} ${url} ${start}`;
  appendFileSync(`${directory}/changes`, `${line}\n`);
  const pattern = read('hold').trim();
  if (!pattern || !new RegExp(pattern).test(line)) return;
  writeFileSync(`${directory}/held`, line);
  while (read('hold').trim() === pattern) await sleep(20);
}

async function forward(incoming, outgoing) {
  const { method, url, headers } = incoming;
  const body = await buffer(incoming);
  const [answer] = await once(request(upstream + url, { method, headers }).end(body), 'response');
  const content = await buffer(answer);
  if (method !== 'GET' && !url.endsWith('/git-upload-pack')) await holdIfAsked(incoming, body);
  outgoing.writeHead(answer.statusCode, answer.headers).end(content);
}

const server = createServer({ keepAliveTimeout: 600_000 }, (incoming, outgoing) => {
  forward(incoming, outgoing).catch(() => outgoing.destroy());
});
await once(server.listen(0, '127.0.0.1'), 'listening');
writeFileSync(`${directory}/url.new`, `http://127.0.0.1:${server.address().port}`);
renameSync(`${directory}/url.new`, `${directory}/url`);

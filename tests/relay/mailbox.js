// Stands where a webhook should, and keeps each body in a file instead of passing it on.
// usage: node mailbox.js DIRECTORY. It writes its URL to DIRECTORY/url.

import { renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

const directory = process.argv[2];
let count = 0;

function keep(name, content) {
  writeFileSync(`${directory}/new`, content);
  renameSync(`${directory}/new`, `${directory}/${name}`);
}

const server = createServer(async (request, response) => {
  if (request.method !== 'POST') return void response.writeHead(405).end();
  const body = await buffer(request);
  keep(`${String(++count).padStart(4, '0')}.json`, body);
  response.writeHead(202).end();
});
server.listen(0, '127.0.0.1', () => keep('url', `http://127.0.0.1:${server.address().port}`));

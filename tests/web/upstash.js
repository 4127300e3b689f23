// A stand-in for Upstash's REST interface, in front of the real Redis at $GITKV_REDIS_URL.

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

function run(command) {
  const output = execFileSync('redis-cli', ['--no-auth-warning', '-u', process.env.GITKV_REDIS_URL, ...command]);
  const result = output.toString().trim();
  return /^(ERR|WRONGTYPE) /.test(result) ? { error: result } : { result };
}

/** Starts it, and gives the client's option `redis`. */
export async function startUpstash() {
  const token = 'token-of-upstash';
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`)
      return response.writeHead(401).end('{"error":"Unauthorized"}');
    if (`${request.method} ${request.url}` !== 'POST /pipeline') return response.writeHead(400).end();
    response.end(JSON.stringify((await json(request)).map(run)));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, token };
}

// Smart HTTP, by the real `git http-backend`.

import { existsSync } from 'node:fs';

import { text } from './replies.js';
import { Repository, runGit } from './repository.js';
import { hasRight, isKnown, mayRead } from './tokens.js';

const LIKE_GITHUB = ['http.receivepack', 'uploadpack.allowFilter', 'uploadpack.allowAnySHA1InWant'];

export async function serveGit(request) {
  const [, owner, name, wiki, rest] = request.path.match(/^\/([^/]+)\/([^/]+?)(\.wiki)?(?:\.git)?(\/.*)$/) ?? [];
  const repository = owner && Repository.find(owner, name);
  const isPush = (rest + request.query).includes('git-receive-pack');
  const { token } = request;
  if (token ? !isKnown(token) : isPush || !repository || repository.facts.private) {
    return text(401, 'Invalid username or token.', { 'www-authenticate': 'Basic realm="GitHub"' });
  }
  if (!repository || !mayRead(token, repository)) return text(404, 'Repository not found.');
  if (wiki) {
    // It is kept inside its repository, and exists from its first page on.
    const exists = repository.facts.has_wiki && existsSync(`${repository.path}/wiki.git`);
    return exists ? callBackend(repository, `/wiki.git${rest}`, request) : text(404, 'Repository not found.');
  }
  if (isPush && !hasRight(token, 'push')) return text(403, 'Write access to repository not granted.');

  const reply = await callBackend(repository, rest, request);
  if (isPush && !(await repository.resolve('HEAD'))) {
    // The first branch of an empty repository becomes its default.
    const first = await repository.ask('for-each-ref', '--count=1', '--format=%(refname:lstrip=2)', 'refs/heads');
    if (first) await repository.setDefaultBranch(first);
  }
  return reply;
}

async function callBackend(repository, path, { method, query, headers, body }) {
  const output = await runGit([...LIKE_GITHUB.flatMap((option) => ['-c', `${option}=true`]), 'http-backend'], {
    input: body,
    env: {
      GIT_PROJECT_ROOT: repository.path,
      GIT_HTTP_EXPORT_ALL: '1',
      REQUEST_METHOD: method,
      PATH_INFO: path,
      QUERY_STRING: query,
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
      GIT_PROTOCOL: headers['git-protocol'],
    },
    evenIfFailed: true,
  });
  const end = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, end).toString().split('\r\n');
  const { Status: status = '200', ...fields } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { status: parseInt(status), headers: fields, body: output.subarray(end + 4) };
}

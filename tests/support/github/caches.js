// What serves a repository's files: the host's raw URLs, public CDNs, and a gateway.
//
// While frozen/SERVICE exists, that service takes its refs from there, in the form of `git show-ref`, as a cache
// does that hasn't heard of later pushes.

import { text } from './replies.js';
import { Repository } from './repository.js';
import { readState } from './state.js';
import { isKnown, mayRead } from './tokens.js';

const NOT_FOUND = text(404, '404: Not Found', { 'access-control-allow-origin': '*' });

function readable(owner, name, token) {
  const repository = owner && Repository.find(owner, name);
  return repository && (!token || isKnown(token)) && mayRead(token, repository) ? repository : undefined;
}

async function commitOf(service, repository, revision) {
  if (/^[0-9a-f]{40}$/.test(revision)) return revision;
  const frozen = readState(`frozen/${service}`);
  if (frozen === undefined) return repository.resolve(`refs/heads/${revision}`);
  return frozen.split('\n').find((line) => line.endsWith(` refs/heads/${revision}`))?.slice(0, 40);
}

/** `path` is /OWNER/NAME/REVISION/FILE, and the revision a commit, a branch or refs/heads/BRANCH. */
async function serveFile(service, path, token) {
  const [, owner, name, revision, file] = path.match(/^\/([^/]+)\/([^/]+)\/(?:refs\/heads\/)?([^/]+)\/(.+)$/) ?? [];
  const repository = readable(owner, name, token);
  const commit = repository && (await commitOf(service, repository, revision));
  const bytes = commit && (await repository.blob(`${commit}:${file}`));
  return bytes ? text(200, bytes, { 'cache-control': 'max-age=300', 'access-control-allow-origin': '*' }) : NOT_FOUND;
}

export const serveRaw = ({ path, token }) => serveFile('raw', path.slice('/raw'.length), token);

export const serveCdn = ({ path }) => serveFile('cdn', path.replace(/^\/[^/]+/, ''));

export async function serveGateway({ path, token }) {
  const [, owner, name, branch] = path.match(/^\/([^/]+)\/([^/]+)\/refs\/heads\/([^/]+)$/) ?? [];
  if (!branch) return serveFile('gateway', path, token);
  const repository = readable(owner, name, token);
  const commit = repository && (await commitOf('gateway', repository, branch));
  return commit ? text(200, `${commit}\n`) : NOT_FOUND;
}

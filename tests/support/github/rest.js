// The REST API. Each file in routes/ exports an object from 'METHOD /path/{parameter}' to a handler.
//
// A handler gets the request, with `parameters` and the parsed `input`, and returns a reply or throws a Refusal.
// Under /repos/{owner}/{repo} it also gets the `repository`, which the token may see. `need(RIGHT)` refuses a token
// without that right.

import { readdirSync } from 'node:fs';

import { json, Refusal } from './replies.js';
import { Repository } from './repository.js';
import { hasRight, isKnown, mayRead, maySee } from './tokens.js';

const directory = new URL('routes/', import.meta.url);
const modules = await Promise.all(readdirSync(directory).map((name) => import(new URL(name, directory))));
const routes = modules.flatMap((module) => Object.entries(module.default));

/** Matches paths to a template. Only a last parameter named path or ref may hold slashes. */
export function patternOf(template) {
  return new RegExp(`^${template.replace(/{(path|ref)}$/, '(?<$1>.+)').replace(/{(\w+)}/g, '(?<$1>[^/]+)')}$`);
}

function parseInput(body) {
  try {
    return body.length > 0 ? JSON.parse(body) : {};
  } catch {
    throw new Refusal(400, 'Problems parsing JSON');
  }
}

/** A redirect names a repository by its id. */
function withName(path) {
  return path.replace(/^\/repositories\/(\d+)/, (whole, id) => {
    const repository = Repository.all().find((other) => other.facts.id === Number(id));
    return repository ? `/repos/${repository.fullName}` : whole;
  });
}

export async function serveRest(request) {
  const { method, token, headers } = request;
  if (!headers['user-agent']) throw new Refusal(403, 'Please make sure your request has a User-Agent header');
  if (token && !isKnown(token)) throw new Refusal(401, 'Bad credentials');
  const path = withName(request.path.slice('/api/v3'.length));
  const [template, handler] = routes.find(([route]) => patternOf(route).test(`${method} ${path}`)) ?? [];
  if (!handler) throw new Refusal(404, 'Not Found');
  const parameters = { ...patternOf(template).exec(`${method} ${path}`).groups };

  const repository = parameters.repo && Repository.find(parameters.owner, parameters.repo);
  if (parameters.repo && !(repository && maySee(token, repository))) throw new Refusal(404, 'Not Found');
  if (repository && repository.name !== parameters.repo) {
    const rest = path.split('/').slice(4);
    const location = [`http://${headers.host}/api/v3/repositories`, repository.facts.id, ...rest].join('/');
    return json(method === 'GET' ? 301 : 307, { message: 'Moved Permanently', url: location }, { location });
  }
  const need = (right) => {
    if (right === 'read' ? mayRead(token, repository) : hasRight(token, right)) return;
    throw token
      ? new Refusal(403, 'Resource not accessible by personal access token')
      : new Refusal(401, 'Requires authentication');
  };
  return handler({ ...request, parameters, repository, need, input: parseInput(request.body) });
}

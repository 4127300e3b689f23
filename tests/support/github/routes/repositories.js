import { json, Refusal } from '../replies.js';
import { Repository } from '../repository.js';
import { hasRight, mayRead, USER } from '../tokens.js';

const FLAGS = ['fork', 'is_template', 'has_issues', 'has_wiki', 'has_pages', 'has_discussions'];
const SETTABLE = ['private', 'description', 'homepage', 'is_template', 'has_issues', 'has_wiki', 'archived'];

async function describe(repository, { token, headers }) {
  const { facts, name, owner, fullName } = repository;
  return {
    id: facts.id,
    node_id: `R_${facts.id}`,
    name,
    full_name: fullName,
    owner: { login: owner, type: owner === USER ? 'User' : 'Organization' },
    private: facts.private,
    visibility: facts.private ? 'private' : 'public',
    description: facts.description ?? null,
    default_branch: await repository.defaultBranch(),
    clone_url: `http://${headers.host}/${fullName}.git`,
    forks_count: facts.forks,
    open_issues_count: facts.issues ?? 0,
    stargazers_count: facts.stars ?? 0,
    homepage: facts.homepage ?? null,
    topics: facts.topics ?? [],
    ...Object.fromEntries(FLAGS.map((flag) => [flag, facts[flag] ?? false])),
    permissions: { admin: hasRight(token, 'admin'), push: hasRight(token, 'push'), pull: mayRead(token, repository) },
  };
}

function checkName(owner, name) {
  const refusal = (message) =>
    new Refusal(422, 'Validation Failed', { errors: [{ field: 'name', code: 'custom', message }] });
  if (!/^(?!\.+$)[\w.-]{1,100}$/.test(name ?? '')) throw refusal('name is invalid');
  if (new Repository(owner, name).exists) throw refusal('name already exists on this account');
}

async function create(owner, request) {
  const { input } = request;
  request.need('admin');
  checkName(owner, input.name);
  const repository = new Repository(owner, input.name);
  repository.create({ private: input.private ?? false, description: input.description });
  return json(201, await describe(repository, request));
}

async function change(request) {
  const { repository, input } = request;
  request.need('admin');
  if (input.default_branch !== undefined) {
    if (!(await repository.resolve(`refs/heads/${input.default_branch}`))) throw new Refusal(422, 'Validation Failed');
    await repository.setDefaultBranch(input.default_branch);
  }
  if (input.name !== undefined && input.name !== repository.name) {
    checkName(repository.owner, input.name);
    repository.rename(input.name);
  }
  if (input.visibility !== undefined) repository.update({ private: input.visibility !== 'public' });
  for (const fact of SETTABLE) if (fact in input) repository.update({ [fact]: input[fact] });
  return json(200, await describe(repository, request));
}

export default {
  'GET /user': ({ token }) => {
    if (!token) throw new Refusal(401, 'Requires authentication');
    return json(200, { login: USER, type: 'User' });
  },
  'POST /user/repos': (request) => create(USER, request),
  'POST /orgs/{org}/repos': (request) => {
    if (request.parameters.org === USER) throw new Refusal(404, 'Not Found');
    return create(request.parameters.org, request);
  },
  'GET /repos/{owner}/{repo}': async (request) => json(200, await describe(request.repository, request)),
  'PATCH /repos/{owner}/{repo}': change,
  'PUT /repos/{owner}/{repo}/topics': ({ repository, input, need }) => {
    need('admin');
    repository.update({ topics: input.names });
    return json(200, input);
  },
  'DELETE /repos/{owner}/{repo}': ({ repository, need }) => {
    need('admin');
    repository.delete();
    return { status: 204 };
  },
};

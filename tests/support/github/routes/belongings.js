// What a repository has besides its Git data. Only how many there are of each is kept.

import { json, Refusal } from '../replies.js';

const FREE_PLAN = 'Upgrade to GitHub Pro or make this repository public to enable this feature.';

function page(count, query, make) {
  const options = new URLSearchParams(query);
  const size = Math.min(Number(options.get('per_page') ?? 30), 100);
  const start = (Number(options.get('page') ?? 1) - 1) * size;
  return Array.from({ length: count }, (_, index) => make(index + 1)).slice(start, start + size);
}

function listOf(fact, make) {
  return ({ repository, query, need }) => {
    need('read');
    return json(200, page(repository.facts[fact] ?? 0, query, make));
  };
}

/** These lists come wrapped, with their length. */
function countOf(fact, member) {
  return ({ repository, query, need }) => {
    need('admin');
    const count = repository.facts[fact] ?? 0;
    return json(200, { total_count: count, [member]: page(count, query, (id) => ({ name: `SECRET_${id}` })) });
  };
}

const numbered = (id) => ({ id });

export default {
  'GET /repos/{owner}/{repo}/issues': listOf('issues', (id) => ({ id, number: id, state: 'open' })),
  'GET /repos/{owner}/{repo}/releases': listOf('releases', (id) => ({ id, tag_name: `v${id}` })),
  'GET /repos/{owner}/{repo}/forks': listOf('forks', (id) => ({ id, full_name: `user${id}/fork` })),
  'GET /repos/{owner}/{repo}/comments': listOf('comments', numbered),
  'GET /repos/{owner}/{repo}/milestones': listOf('milestones', numbered),
  'GET /repos/{owner}/{repo}/security-advisories': listOf('advisories', numbered),
  'GET /repos/{owner}/{repo}/collaborators': ({ repository: { owner, facts }, query }) =>
    json(200, page(1 + (facts.collaborators ?? 0), query, (id) => ({ id, login: id === 1 ? owner : `user${id}` }))),
  'GET /repos/{owner}/{repo}/invitations': listOf('invitations', numbered),
  'GET /repos/{owner}/{repo}/teams': listOf('teams', numbered),
  'GET /repos/{owner}/{repo}/keys': listOf('keys', numbered),
  'GET /repos/{owner}/{repo}/hooks': listOf('hooks', numbered),
  'GET /repos/{owner}/{repo}/branches': listOf('protected', (id) => ({ name: `branch${id}`, protected: true })),
  'GET /repos/{owner}/{repo}/rulesets': (request) => {
    const { facts } = request.repository;
    if (facts.private && !facts.rulesets) throw new Refusal(403, FREE_PLAN);
    return listOf('rulesets', numbered)(request);
  },
  'GET /repos/{owner}/{repo}/environments': countOf('environments', 'environments'),
  'GET /repos/{owner}/{repo}/actions/runners': countOf('runners', 'runners'),
  'GET /repos/{owner}/{repo}/actions/secrets': countOf('secrets', 'secrets'),
  'GET /repos/{owner}/{repo}/dependabot/secrets': countOf('dependabot', 'secrets'),
  'GET /repos/{owner}/{repo}/codespaces/secrets': countOf('codespaces', 'secrets'),
};

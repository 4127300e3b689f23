// What a repository has besides its Git data. Only how many there are of each is kept.

import { json } from '../replies.js';

function page(count, query, make) {
  const options = new URLSearchParams(query);
  const size = Math.min(Number(options.get('per_page') ?? 30), 100);
  const start = (Number(options.get('page') ?? 1) - 1) * size;
  return Array.from({ length: count }, (_, index) => make(index + 1)).slice(start, start + size);
}

function listOf(fact, make) {
  return ({ repository, query, need }) => {
    need('read');
    return json(200, page(repository.facts[fact], query, make));
  };
}

export default {
  'GET /repos/{owner}/{repo}/issues': listOf('issues', (id) => ({ id, number: id, state: 'open' })),
  'GET /repos/{owner}/{repo}/releases': listOf('releases', (id) => ({ id, tag_name: `v${id}` })),
  'GET /repos/{owner}/{repo}/forks': listOf('forks', (id) => ({ id, full_name: `user${id}/fork` })),
  'GET /repos/{owner}/{repo}/actions/secrets': ({ repository, query, need }) => {
    need('admin');
    const count = repository.facts.secrets;
    return json(200, { total_count: count, secrets: page(count, query, (id) => ({ name: `SECRET_${id}` })) });
  },
};

// Queries run against GitHub's published schema, so one that GitHub would refuse is refused here.

import { readFileSync } from 'node:fs';

import { json, Refusal } from './replies.js';
import { Repository } from './repository.js';
import { isKnown, mayRead } from './tokens.js';

const TEXT_BYTES_MAX = 512_000;

let engine;

/** It takes a while, so it is done at the first query. */
export function loadEngine() {
  const file = new URL('../../node_modules/@octokit/graphql-schema/schema.json', import.meta.url);
  return (engine ??= import('graphql').then(({ buildClientSchema, graphql }) => ({
    graphql,
    schema: buildClientSchema(JSON.parse(readFileSync(file, 'utf8')), { assumeValid: true }),
  })));
}

async function objectAt(repository, expression) {
  const bytes = await repository.blob(expression);
  if (!bytes) {
    const oid = await repository.resolve(`${expression}^{commit}`);
    return oid && { __typename: 'Commit', oid };
  }
  const isBinary = bytes.subarray(0, 8000).includes(0);
  return {
    __typename: 'Blob',
    oid: () => repository.resolve(expression),
    byteSize: bytes.length,
    isBinary,
    isTruncated: bytes.length > TEXT_BYTES_MAX,
    text: isBinary ? null : bytes.subarray(0, TEXT_BYTES_MAX).toString(),
  };
}

function repositoryFor(token, { owner, name }) {
  const repository = Repository.find(owner, name);
  if (!repository || !mayRead(token, repository)) {
    const message = `Could not resolve to a Repository with the name '${owner}/${name}'.`;
    throw Object.assign(new Error(message), { type: 'NOT_FOUND' });
  }
  return {
    id: `R_${repository.facts.id}`,
    isPrivate: repository.facts.private,
    object: ({ oid, expression }) => objectAt(repository, oid ?? expression),
    ref: async ({ qualifiedName }) => {
      const oid = await repository.resolve(qualifiedName);
      return oid && { target: { __typename: 'Commit', oid } };
    },
  };
}

export async function serveGraphql({ token, body }) {
  if (!isKnown(token)) throw new Refusal(401, token ? 'Bad credentials' : 'Requires authentication');
  const { graphql, schema } = await loadEngine();
  const { query, variables } = JSON.parse(body);
  const rootValue = { repository: (names) => repositoryFor(token, names) };
  const { data, errors } = await graphql({ schema, source: query, variableValues: variables, rootValue });
  return json(200, { data, errors: errors?.map((error) => ({ type: error.originalError?.type, ...error.toJSON() })) });
}

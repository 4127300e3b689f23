// Checks the API requests that the double has had against GitHub's published OpenAPI description and GraphQL schema.
// It fails if any departs from them, or if there were none.
//
// usage: node conformance.js DIRECTORY

import { readFileSync } from 'node:fs';

import Ajv from 'ajv';
import { parse, validate } from 'graphql';

import { loadEngine } from './graphql.js';
import { patternOf } from './rest.js';
import { readState } from './state.js';

const file = new URL('../../node_modules/@octokit/openapi/generated/api.github.com.json', import.meta.url);
const description = JSON.parse(readFileSync(file, 'utf8'));

const follow = (node) => node.$ref?.split('/').slice(1).reduce((parent, name) => parent[name], description) ?? node;

function bodyProblems(operation, body) {
  if (!body) return operation.requestBody?.required ? ['it needs a body'] : [];
  if (!operation.requestBody) return ['it takes no body'];
  // GitHub ignores a member that it doesn't know, so a misspelt one would go unnoticed.
  const schema = follow(operation.requestBody.content['application/json'].schema);
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
  const closed = { ...schema, additionalProperties: false, components: description.components };
  return ajv.validate(closed, JSON.parse(body)) ? [] : ajv.errors.map((error) => JSON.stringify(error));
}

function restProblems({ method, path, query, body }) {
  // Where a redirect leads isn't described.
  const described = path.slice('/api/v3'.length).replace(/^\/repositories\/\d+/, '/repos/owner/name');
  const operation = Object.entries(description.paths)
    .filter(([template]) => patternOf(template.replace(/-(?=[^{]*})/g, '_')).test(described))
    .map(([, methods]) => methods[method.toLowerCase()])
    .find(Boolean);
  if (!operation) return ['there is no such operation'];
  const known = (operation.parameters ?? []).map((parameter) => follow(parameter).name);
  const unknown = [...new URLSearchParams(query).keys()].filter((name) => !known.includes(name));
  return [...unknown.map((name) => `there is no parameter ${name}`), ...bodyProblems(operation, body)];
}

async function graphqlProblems({ body }) {
  return validate((await loadEngine()).schema, parse(JSON.parse(body).query)).map((error) => error.message);
}

const checks = { rest: restProblems, graphql: graphqlProblems };
const lines = new Set(readState('requests').trim().split('\n'));
const requests = [...lines].map((line) => JSON.parse(line)).filter(({ service }) => service in checks);
const problems = requests.length > 0 ? [] : ['there were no API requests'];
for (const request of requests) {
  const found = await checks[request.service](request);
  problems.push(...found.map((problem) => `${request.method} ${request.path}: ${problem}`));
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;

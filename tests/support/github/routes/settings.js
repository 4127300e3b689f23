// A repository's Actions variables, and the secrets that are set through the API, which are kept as they were sent.

import { json, Refusal } from '../replies.js';

const KEY = { key_id: '1', key: Buffer.alloc(32, 9).toString('base64') };

const variablesOf = ({ facts }) => Object.entries(facts.variables ?? {}).map(([name, value]) => ({ name, value }));

function forAdmin(handler) {
  return (request) => {
    request.need('admin');
    return handler(request);
  };
}

export default {
  'GET /repos/{owner}/{repo}/actions/variables': forAdmin(({ repository }) => {
    const variables = variablesOf(repository);
    return json(200, { total_count: variables.length, variables });
  }),
  'GET /repos/{owner}/{repo}/actions/variables/{name}': forAdmin(({ repository, parameters }) => {
    const variable = variablesOf(repository).find(({ name }) => name === parameters.name);
    if (!variable) throw new Refusal(404, 'Not Found');
    return json(200, variable);
  }),
  'POST /repos/{owner}/{repo}/actions/variables': forAdmin(({ repository, input }) => {
    const { variables = {} } = repository.facts;
    if (input.name in variables) throw new Refusal(409, 'Already exists');
    repository.update({ variables: { ...variables, [input.name]: input.value } });
    return json(201, {});
  }),
  'GET /repos/{owner}/{repo}/actions/secrets/public-key': forAdmin(() => json(200, KEY)),
  'PUT /repos/{owner}/{repo}/actions/secrets/{secret_name}': forAdmin(({ repository, parameters, input }) => {
    if (input.key_id !== KEY.key_id) throw new Refusal(422, 'Validation Failed');
    repository.update({ sealed: { ...repository.facts.sealed, [parameters.secret_name]: input.encrypted_value } });
    return json(201, {});
  }),
};

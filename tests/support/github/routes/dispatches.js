// Nothing is run. Each dispatch becomes dispatches/NNNN.json, in the form of the file at $GITHUB_EVENT_PATH.

import { json, Refusal } from '../replies.js';
import { writeState } from '../state.js';

const INPUTS_MAX = 25;
const CHARACTERS_MAX = 65_535;

let count = 0;

/** A workflow exists if its file is on the default branch. */
async function workflowPath({ repository, parameters }) {
  const path = `.github/workflows/${parameters.workflow_id}`;
  if (!(await repository.blob(`HEAD:${path}`))) throw new Refusal(404, 'Not Found');
  return path;
}

async function dispatch({ repository, parameters, input: { ref, inputs = {} }, need }) {
  need('actions');
  const workflow = await workflowPath({ repository, parameters });
  const fullRef = await repository.ask('rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', `${ref}`);
  if (!fullRef) throw new Refusal(422, `No ref found for: ${ref}`);
  if (Object.keys(inputs).length > INPUTS_MAX) throw new Refusal(422, 'Too many inputs');
  if (JSON.stringify(inputs).length > CHARACTERS_MAX) throw new Refusal(422, 'inputs are too large.');
  const event = { inputs, ref: fullRef, workflow, repository: { full_name: repository.fullName } };
  writeState(`dispatches/${String(++count).padStart(4, '0')}.json`, JSON.stringify(event));
  return { status: 204 };
}

export default {
  'GET /repos/{owner}/{repo}/actions/workflows/{workflow_id}': async (request) =>
    json(200, { path: await workflowPath(request), state: 'active' }),
  'POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches': dispatch,
};

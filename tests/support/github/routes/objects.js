import { json, Refusal, text } from '../replies.js';

async function sendBlob({ repository, headers, need }, expression) {
  need('read');
  const bytes = await repository.blob(expression);
  if (!bytes) throw new Refusal(404, 'Not Found');
  if (headers.accept?.includes('.raw')) return text(200, bytes);
  const sha = await repository.resolve(expression);
  return json(200, { sha, size: bytes.length, encoding: 'base64', content: bytes.toString('base64') });
}

export default {
  'GET /repos/{owner}/{repo}/git/blobs/{file_sha}': (request) => sendBlob(request, request.parameters.file_sha),
  'GET /repos/{owner}/{repo}/contents/{path}': (request) =>
    sendBlob(request, `${new URLSearchParams(request.query).get('ref') ?? 'HEAD'}:${request.parameters.path}`),
  'GET /repos/{owner}/{repo}/git/ref/{ref}': async ({ repository, parameters, need }) => {
    need('read');
    const ref = `refs/${parameters.ref}`;
    const sha = await repository.resolve(ref);
    if (!sha) throw new Refusal(404, 'Not Found');
    return json(200, { ref, object: { sha, type: 'commit' } });
  },
};

// Who may do what. tokens/NAME lists that token's rights, which hold for every repository:
//
//   read      a private repository's contents
//   push      write to them
//   actions   dispatch workflows
//   admin     create, change and delete repositories, and list their secrets

import { readState } from './state.js';

/** Every token is this user's. Any other owner is an organisation. */
export const USER = 'ann';

export function tokenIn(headers) {
  const [scheme, secret] = headers.authorization?.split(' ') ?? [];
  return scheme === 'Basic' ? Buffer.from(secret, 'base64').toString().replace(/^[^:]*:/, '') : secret;
}

const rightsOf = (token) => (token ? readState(`tokens/${encodeURIComponent(token)}`)?.split(/\s+/) : undefined);

export const isKnown = (token) => rightsOf(token) !== undefined;
export const hasRight = (token, right) => rightsOf(token)?.includes(right) ?? false;
export const maySee = (token, repository) => !repository.facts.private || isKnown(token);
export const mayRead = (token, repository) => !repository.facts.private || hasRight(token, 'read');

// The web client; docs/web.md describes it.

export { GitkvError } from './error.js';
export { Uuid } from './key.js';
export { Store } from './store.js';

/**
 * @typedef {import('./key.js').Key} Key
 * @typedef {import('./store.js').Answer} Answer
 * @typedef {import('./store.js').Listed} Listed
 * @typedef {import('./store.js').RepositoryOptions | import('./store.js').ServerOptions} Options
 */

/**
 * What kind of failure it is:
 * - `invalid`: a bad key, value or option
 * - `unreachable`: no source or relay gave a right answer
 * - `no_store`: there is no such store, or the token may not see it
 * - `no_key`: the password is missing or wrong
 * - `damaged`: the store holds what it shouldn't
 * - `refused`: a server or the publisher said no
 * @typedef {'invalid' | 'unreachable' | 'no_store' | 'no_key' | 'damaged' | 'refused'} Fault
 */

export class GitkvError extends Error {
  name = 'GitkvError';

  /** @param {Fault} fault @param {string} message */
  constructor(fault, message) {
    super(message);
    this.fault = fault;
  }
}

/** Refuses options that it doesn't know, which are likely misspelt. @param {object} rest */
export function refuseOthers(rest) {
  const [name] = Object.keys(rest);
  if (name !== undefined) throw new GitkvError('invalid', `there is no option "${name}" here`);
}

/**
 * Malformed data fails in whatever parses it. This makes that a GitkvError too.
 * @template Result @param {Promise<Result>} work
 */
export const withFault = (work) =>
  work.catch((error) => {
    throw error instanceof GitkvError ? error : new GitkvError('damaged', `the store can't be read: ${error.message}`);
  });

// The directory that holds all that the double knows.

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

export const stateFile = (...names) => resolve(process.argv[2], ...names);

/** Undefined if the file is missing. */
export function readState(name) {
  return existsSync(stateFile(name)) ? readFileSync(stateFile(name), 'utf8') : undefined;
}

/** A reader sees the whole text or none of it. */
export function writeState(name, text) {
  mkdirSync(dirname(stateFile(name)), { recursive: true });
  writeFileSync(stateFile('.new'), text);
  renameSync(stateFile('.new'), stateFile(name));
}

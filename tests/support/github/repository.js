// repositories/OWNER/NAME.git is a bare repository. Its github.json holds the facts that Git has no place for.

import { execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';

import { readState, stateFile, writeState } from './state.js';

/** The output, or undefined if it failed. */
export async function runGit(args, { input, env, evenIfFailed } = {}) {
  const child = spawn('git', args, { env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 'ignore'] });
  child.stdin.on('error', () => {}).end(input); // It may not read all of it.
  const [output, [code]] = await Promise.all([buffer(child.stdout), once(child, 'close')]);
  return code === 0 || evenIfFailed ? output : undefined;
}

const list = (...names) => (existsSync(stateFile(...names)) ? readdirSync(stateFile(...names)) : []);

export class Repository {
  constructor(owner, name) {
    this.owner = owner;
    this.name = name;
  }

  static all() {
    return list('repositories').flatMap((owner) =>
      list('repositories', owner).map((entry) => new Repository(owner, entry.replace(/\.git$/, ''))),
    );
  }

  /** A former name leads to the renamed repository until it is used again. */
  static find(owner, name) {
    const named = new Repository(owner, name);
    if (named.exists) return named;
    return Repository.all().find((other) => other.facts.former_names.includes(named.fullName));
  }

  get fullName() {
    return `${this.owner}/${this.name}`;
  }

  get path() {
    return stateFile('repositories', `${this.fullName}.git`);
  }

  get exists() {
    return existsSync(this.path);
  }

  get facts() {
    const defaults = { private: true, former_names: [], forks: 0, secrets: 0, has_issues: true, has_wiki: true };
    return { ...defaults, ...JSON.parse(readState(`${this.path}/github.json`) ?? '{}') };
  }

  update(facts) {
    writeState(`${this.path}/github.json`, JSON.stringify({ ...this.facts, ...facts }));
  }

  create(facts) {
    this.#claimName();
    execFileSync('git', ['init', '--quiet', '--bare', '--template=', '--initial-branch=main', this.path]);
    this.update({ id: randomInt(1, 2 ** 31), ...facts });
  }

  rename(name) {
    this.update({ former_names: [...this.facts.former_names, this.fullName] });
    const before = this.path;
    this.name = name;
    this.#claimName();
    renameSync(before, this.path);
  }

  delete() {
    rmSync(this.path, { recursive: true });
  }

  git(...args) {
    return runGit(['--git-dir', this.path, ...args]);
  }

  /** As `git`, for output that is one line. */
  async ask(...args) {
    return (await this.git(...args))?.toString().trim();
  }

  resolve(expression) {
    return this.ask('rev-parse', '--verify', '--quiet', '--end-of-options', expression);
  }

  blob(expression) {
    return this.git('cat-file', 'blob', '--end-of-options', expression);
  }

  async defaultBranch() {
    return (await this.ask('symbolic-ref', 'HEAD')).replace('refs/heads/', '');
  }

  setDefaultBranch(branch) {
    return this.git('symbolic-ref', 'HEAD', `refs/heads/${branch}`);
  }

  #claimName() {
    for (const other of Repository.all()) {
      const names = other.facts.former_names;
      if (names.includes(this.fullName)) other.update({ former_names: names.filter((name) => name !== this.fullName) });
    }
  }
}

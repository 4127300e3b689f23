// Runs the Worker in workerd, as wrangler.json has it. Whatever it fetches goes to the GitHub double.
//
// usage: node gateway.js DIRECTORY URL [VARIABLE=VALUE...]
//
// It writes its URL to DIRECTORY/url. With NO_CACHE=1 the Cache API keeps nothing, as on workers.dev. MAIN names
// another Worker to run.

import { File } from 'node:buffer';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

globalThis.File ??= File; // Miniflare wants it, and Node 18 lacks it.
const { Miniflare } = await import('miniflare');

const [directory, url, ...assignments] = process.argv.slice(2);
const packaging = fileURLToPath(new URL('../../packaging', import.meta.url));
const config = JSON.parse(readFileSync(join(packaging, 'gateway/wrangler.json')));
const variables = Object.fromEntries(assignments.map((assignment) => assignment.split(/=(.*)/s)));

mkdirSync(directory, { recursive: true });
process.env.TMPDIR = directory;
const miniflare = new Miniflare({
  cf: false,
  port: Number(new URL(url).port),
  scriptPath: variables.MAIN ?? join(packaging, 'gateway', config.main),
  modules: true,
  modulesRoot: '/',
  modulesRules: [{ type: 'ESModule', include: ['**/*.js'] }],
  compatibilityDate: config.compatibility_date,
  bindings: { ...config.vars, ...variables },
  cache: !variables.NO_CACHE,
  cachePersist: join(directory, 'cache'),
  outboundService: { external: { address: new URL(variables.GITHUB_URL).host, http: {} } },
});
writeFileSync(join(directory, 'url'), (await miniflare.ready).origin);

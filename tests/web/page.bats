# The npm package as it is built, and its example page in Chromium.

load ../support/common
load ../support/github
load ../serve/serve
load web

SOURCE=$BATS_TEST_DIRNAME/../../packaging/js

setup_file() {
  export PACKAGE=$BATS_FILE_TMPDIR/gitkv
  mkdir "$PACKAGE"
  cp -r "$SOURCE"/{package.json,tsconfig.json,README.md,src,example} "$PACKAGE"
  ln -s "$SOURCE/node_modules" "$PACKAGE"
  (cd "$PACKAGE" && npm pack --offline --silent --cache "$BATS_FILE_TMPDIR/npm")
}

@test "a value from a mount reaches the page through the Worker, also with GitHub down, and the page's reaches the mount" {
  github_store public
  mount_on m
  echo '<b>hello</b>' >m/greeting
  on m sync
  start_gateway
  js <<'JS'
    const page = await (await helper('browser')).openPage(env.PACKAGE);
    const store = { repository: env.STORE, gateway: env.WORKER };
    is(await page.press('get', store), { report: 'Revision 2', value: '<b>hello</b>\n' });

    await sh(`github_fault all '{down: true}'`);
    await page.visit();
    const { report, value } = await page.press('get', store);
    is(value, '<b>hello</b>\n');
    assert.match(report, /^Revision 2, as of up to \d+ s ago$/);

    const webhook = await sh(`github_fault all; GITKV_SERVE_TOKEN=token start_server s --allow-origin ${page.origin}; echo $URL`);
    is((await page.press('set', { webhook, webhookToken: 'token', key: 'reply', value: 'from the page ☃' })).report, 'Published');
    is((await page.press('delete', { key: 'greeting' })).report, 'Published');
    is((await page.press('get')).report, 'Absent');
    await page.close();
JS
  eventually holds m/reply 'from the page ☃'
  eventually test ! -e m/greeting
}

@test "the page decrypts a private store, and what outlasts a reload is only ciphertext" {
  export GITKV_PASSWORD='long password'
  github_store private
  on m passwd
  on m put greeting hush-hush
  start_gateway
  js <<'JS'
    const page = await (await helper('browser')).openPage(env.PACKAGE);
    const store = { repository: env.STORE, gateway: env.WORKER, token: 'read-token', password: env.GITKV_PASSWORD };
    is((await page.press('get', store)).value, 'hush-hush');
    const stored = await page.evaluate(() => Object.values(sessionStorage).map((item) => (item[0] === '=' ? atob(item.slice(1)) : item)));
    assert.match(stored.join(), /\x89gkv/);
    assert.doesNotMatch(stored.join(), /hush-hush|read-token|long password/);

    await sh(`github_fault all '{down: true}'`);
    await page.reload();
    is((await page.press('get', { ...store, gateway: '' })).value, 'hush-hush');
    assert.match((await page.press('get', { token: '' })).report, /^Failed: no source/);

    await sh(`github_fault all; github_facts ann/store '{private: false}'; on m put --plain open 'from raw'`);
    await page.evaluate(() => {
      for (let size = 1 << 22; size > 0; size >>= 1) try { sessionStorage.setItem(size, 'x'.repeat(size)); } catch {}
    });
    is((await page.press('get', { key: 'open', password: '' })).value, 'from raw');
    await page.close();
JS
}

@test "through gitkv serve, the browser's cache gives no record an expiry that it has lost" {
  on m init
  js <<'JS'
    const page = await (await helper('browser')).openPage(env.PACKAGE);
    const server = await sh(`GITKV_SERVE_TOKEN=token start_server m --allow-origin ${page.origin}; echo $URL`);
    const read = () => page.evaluate((options) => new gitkv.Store(options).get('k'), { server, token: 'token' });
    await sh('on m put k same --ttl 2d');
    assert((await read()).record.expires);
    await sh('on m set k ttl=never');
    is((await read()).record.expires, null);
    await page.close();
JS
}

@test "the package has the engine's version, and its types and code work in Node and in a Worker" {
  mkdir -p node_modules/gitkv
  tar -xf "$PACKAGE"/gitkv-*.tgz -C node_modules/gitkv --strip-components 1
  ln -s "$SOURCE/node_modules/@noble" node_modules
  has "$(gitkv --version)" "$(jq -r .version node_modules/gitkv/package.json)"
  cat >user.mts <<'TS'
    import { type Answer, Store } from 'gitkv';
    export async function read(repository: string): Promise<string | undefined> {
      const store = new Store({ repository });
      // @ts-expect-error
      if (!repository) await store.set('k', 7);
      const answer: Answer = await store.get({ id: 7 }, { maxAge: 10 });
      return answer.text;
    }
    export default { fetch: async (request: Request) => new Response(await read(await request.text())) };
TS
  "$SOURCE/node_modules/.bin/tsc" --strict --module nodenext --target es2022 --skipDefaultLibCheck user.mts
  "$SOURCE/node_modules/.bin/esbuild" user.mjs --bundle --format=esm --outfile=worker.js
  github_store public
  on m put --json-key '{"id": 7}' seven
  js <<<"is(await (await import('./user.mjs')).read(env.STORE), 'seven');"
  github_fault raw '{down: true}'
  start_gateway "MAIN=$HOME/worker.js"
  is "$(curl -sS "$WORKER" -d "$STORE")" seven
}

# The web client's writes, through each relay to a real publisher.

load ../support/common
load ../support/github
load ../serve/serve
load web
load ../relay/redis

@test "through the webhook, values and expiry reach the store, and a rejection is reported" {
  github_store public
  on m set brief/ ttl=3d
  start_server publisher
  js <<'JS'
    const store = open({ publish: { webhook: { url: env.URL, token: env.GITKV_SERVE_TOKEN } } });
    is(await store.has({ id: 7 }), false);
    is(await store.set({ id: 7 }, Uint8Array.of(0, 255, 10)), { published: true });
    is(await sh(`fresh get --json-key '{"id": 7}' | base64`), 'AP8K');
    const uuid = new Uuid((await store.get({ id: 7 })).record.uuid);
    await store.set(uuid, 'by UUID', { ttl: 86_400 });
    await store.set(uuid, 'keeps its expiry');
    assert(await store.expiry(uuid));
    await store.set(uuid, 'ends then', { expires: '2199-01-01' });
    await store.set(uuid, 'still');
    is(await store.expiry(uuid), '2199-01-01');
    await store.delete(uuid);
    await store.set('brief/a', 'x');
    await store.set('brief/b', 'x', { ttl: null });
    is([typeof (await store.expiry('brief/a')), await store.expiry('brief/b')], ['string', null]);
    is(await keys(store), ['brief/a', 'brief/b']);

    await fails(open({ publish: { webhook: { url: env.URL, token: 'false' } } }).set('k', 'v'), 'refused', /token is wrong/);
    await sh(`hook 'grep -q "$(gitkv uuid bad)" && echo not that one && exit 1; exit 0'`);
    await fails(store.set('bad', 'v', { wait: 120 }), 'refused', /rejected/);
    is(await store.set('good', 'v', { wait: 120 }), { published: true });
JS
  repo_is_sound
}

@test "through Redis, a write waits for the publisher, and learns from the log that it is done" {
  github_store public
  start_redis
  js <<'JS'
    const redis = await (await helper('upstash')).startUpstash();
    const store = open({ publish: { redis } });
    is(await store.set('early', 'one', { wait: 0.1 }), { published: false });
    await sh('background gitkv -s $STORE publisher >publisher.log 2>&1');
    is(await store.set('late', 'two', { wait: 120 }), { published: true });
    is([await text(store, 'early'), await sh('fresh get late')], ['one', 'two']);
    await fails(open({ publish: { redis: { ...redis, token: 'false' } } }).set('k', 'v'), 'refused', /Unauthorized/);
JS
}

@test "through the workflow, writes keep their order when the runs don't" {
  github_store private
  git clone -q --single-branch "$REPO" clone
  install -D "$BATS_TEST_DIRNAME/../../packaging/workflows/gitkv-apply.yml" -t clone/.github/workflows
  (cd clone && git add . && git commit -qm 'Add the workflow' && git push -q)
  js <<'JS'
    const store = open({ token: 'read-token', publish: { workflow: { token: 'actions-token' } } });
    await Promise.all(['first', 'second'].map((value) => store.set('k', value, { wait: 0 })));
    await fails(store.set('large', new Uint8Array(50_000)), 'invalid', /44 KiB/);
    await store.set('lost', new Uint8Array(44 << 10), { wait: 0 });
    passTime(200);
    await store.set('after-a-lost-run', 'v', { wait: 0 });
    await fails(open({ token: 'read-token', publish: { workflow: { token: 'read-token' } } }).set('k', 'v'), 'refused', /403/);
JS
  run_dispatch() { jq -j .inputs.batch "github/dispatches/000$1.json" | fresh publisher - --timeout "$2"; }
  run ! run_dispatch 2 1s
  for number in 4 1 2 1; do run_dispatch $number 1m; done
  is "$(fresh ls | xargs) $(fresh get k)" 'after-a-lost-run k second'
  github_requests_conform
}

@test "a value is encrypted before a publisher with no password sees it, and is not sent without the password" {
  github_store public
  start_server publisher
  export GITKV_PASSWORD='long password'
  on m passwd
  on m set public/ encrypt=off
  js <<'JS'
    const publish = { webhook: { url: env.URL, token: env.GITKV_SERVE_TOKEN } };
    await open({ publish, password: env.GITKV_PASSWORD }).set('secret', 'hush');
    const stranger = open({ publish });
    await stranger.set('public/a', 'open');
    await fails(stranger.set('other', 'leak'), 'no_key');
    await fails(stranger.delete('secret'), 'no_key');
JS
  is "$(on m sync >/dev/null && on m get secret && on m get public/a)" hushopen
  is "$(in_repo cat-file --batch-all-objects --batch | grep -ac -e hush -e leak)" 0
}

@test "a sealed store is read, scanned and written by its true keys" {
  GITKV_PASSWORD='long password' github_store public --encrypt
  start_server publisher
  export GITKV_PASSWORD='long password'
  mount_on m
  mkdir m/.keys/diary
  setfattr -n user.gitkv.ttl -v 3d m/.keys/diary
  printf monday >m/.keys/diary/one
  on m sync
  js <<'JS'
    const store = open({ password: env.GITKV_PASSWORD, publish: { webhook: { url: env.URL, token: env.GITKV_SERVE_TOKEN } } });
    is(await text(store, 'diary/one'), 'monday');
    for (const key of ['diary/two', 'note', 'doomed', 'note']) is(await store.set(key, 'tuesday'), { published: true });
    await store.delete(new Uuid((await store.get('doomed')).record.uuid));
    is(await keys(store), ['diary/one', 'diary/two', 'note']);
    is([typeof (await store.expiry('diary/two')), await store.expiry('note')], ['string', null]);
    await fails(open().get('diary/one'), 'no_key');
JS
  on m sync
  holds m/.keys/diary/two tuesday
  is "$(stat -c %a m/note)" 644
  is "$(in_repo cat-file --batch-all-objects --batch | grep -ac -e diary -e tuesday)" 0
}

@test "no plaintext is sent while it can't be told whether encryption has been turned on" {
  github_store public
  start_server publisher
  export GITKV_PASSWORD='long password'
  on m passwd
  on m set notes/ encrypt=off
  js <<'JS'
    const store = open({ password: env.GITKV_PASSWORD, publish: { webhook: { url: env.URL, token: env.GITKV_SERVE_TOKEN } } });
    await store.scan();
    await sh(`github_freeze raw; on m set notes/ encrypt=on; github_fault rest '{down: true}'`);
    const posted = [];
    const plainFetch = fetch;
    globalThis.fetch = (url, init) => (init.body && posted.push(init.body), plainFetch(url, init));
    await fails(store.set('notes/a', 'leak'), 'unreachable', /plaintext/);
    is(posted, []);
    is(await store.set('secret', 'hush'), { published: true });
JS
}

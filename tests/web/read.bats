# The web client in Node, reading a store on the GitHub double with no gateway.

load ../support/common
load ../support/github
load ../serve/serve
load web

@test "the shared vectors hold, and bad input is refused" {
  node --test "$BATS_TEST_DIRNAME/units.js"
}

@test "get, has, expiry and scan, by key and by UUID; an expired record is absent" {
  github_store public
  head -c 70000 /dev/urandom >bytes
  on m put flags/beta on
  on m put flags/bytes <bytes
  on m put --json-key '{"id": 7, "a": [1.0]}' seven
  on m put key-42 ''
  on m put brief soon --ttl 2d
  on m put gone x
  on m rm gone
  js <<'JS'
    const store = open();
    const uuid = await sh('gitkv uuid flags/beta');
    is((await store.get('flags/beta')).record, { uuid, revision: 2, size: 2, expires: null });
    is(await text(store, new Uuid(uuid)), 'on');
    is(await text(store, uuid), undefined);
    is(await text(store, { a: [1], id: 7 }), 'seven');
    is(await text(store, 'key-42'), '');
    (await store.get('flags/bytes')).bytes.fill(0);
    is(Buffer.from((await store.get('flags/bytes')).bytes).toString('base64'), await sh('base64 -w0 bytes'));
    is(await Promise.all(['key-42', 'gone', 'never', 'flags'].map((key) => store.has(key))), [true, false, false, false]);
    is(await store.expiry('brief'), await sh('on m stat brief --json | jq -r .expires'));
    is([await store.expiry('key-42'), await store.expiry('gone')], [null, undefined]);
    is(await keys(store), ['brief', 'flags/beta', 'flags/bytes', 'key-42', { a: [1], id: 7 }]);
    is(await keys(store, 'flags/be'), ['flags/beta']);

    passTime((Date.parse(await store.expiry('brief')) - Date.now()) / 1000 + 23 * 3600);
    is(await text(store, 'brief'), 'soon');
    passTime(3600);
    is([await text(store, 'brief'), await store.has('brief'), await keys(store, 'b')], [undefined, false, []]);
JS
}

@test "one key costs one shard of a checkpoint, a scan is whole, and a packed store's values come from the API" {
  github_store public --layout packed
  seq 6000 | awk '{ printf "{\"key\": \"key-%d\", \"value\": \"value %d\"}\n", $1, $1 }' | on m import - --timeout 5m
  on m rm key-2
  on m put key-3 changed
  js <<'JS'
    const store = open();
    is(await text(store, 'key-1'), 'value 1');
    is(requests().filter(({ path }) => path.includes('/latest/')).length, 1);
    is([await store.has('key-2'), await text(store, 'key-3')], [false, 'changed']);
    const { records } = await store.scan();
    is(records.map(({ key }) => key).join('\n'), await sh('on m ls'));
    for (const { key, uuid } of records.filter((_, at) => at % 7 === 0)) assert(await store.has(new Uuid(uuid)), key);
JS
}

@test "a first read takes the tail in a few requests, whatever its length, and a purge leaves no digest" {
  github_store public
  on m put doomed x
  js <<'JS'
    const expected = new Map([['doomed', 'x']]);
    let revision = 2;
    for (const [goal, files] of [[7, 12], [8, 1], [9, 1], [10, 3], [63, 19], [64, 1], [75, 6]]) {
      const puts = [];
      for (; revision < goal; ++revision) {
        expected.set(`k${revision % 11}`, `v${revision}`);
        puts.push(`on m put k${revision % 11} v${revision}`);
      }
      await sh(puts.join(';'));
      const store = open();
      requests();
      is(await store.has('never'), false);
      is(requests().length - 3, files, `revision ${goal}`);
      is(await keys(store), [...expected.keys()].sort());
      for (const [key, value] of expected) is(await text(store, key), value);
    }
JS
  reachable() { in_repo rev-list --all --objects --no-object-names | in_repo cat-file --batch | grep -ac doomed; }
  has "$(in_repo log -p gitkv-keep -- digest.tsv)" doomed
  on m rm doomed
  on m purge doomed
  run reachable
  is "$output" 0
}

@test "an answer is kept for maxAge, and catching up costs only the changes" {
  github_store public
  on m put k old
  grow_log 3
  js <<'JS'
    const store = open({ maxAge: 200 });
    requests();
    is(await Promise.all([text(store, 'k'), text(store, 'k')]), ['old', 'old']);
    const paths = requests().map(({ path }) => path);
    is(paths, [...new Set(paths)]);
    await sh('on m put k new');
    requests();
    is(await text(store, 'k'), 'old');
    is(requests(), []);
    passTime(200);
    const answer = await store.get('k');
    is([answer.text, answer.stale], ['new', false]);
    is(requests().map(({ path }) => path.split('/').pop()).sort(), ['changes.tsv', 'gitkv', 'head.json', 'value.txt']);
    await sh('on m put k newest');
    is(await text(store, 'k', { maxAge: 0 }), 'newest');
JS
}

@test "without the origin an answer says that it may be older, and never goes back" {
  github_store public
  on m put k first
  github_freeze raw
  on m put k second
  js <<'JS'
    const brief = async (...what) => (({ text, stale }) => [text, stale])(await what[0].get('k', what[1]));
    const [warm, cold] = [open(), open()];
    is(await brief(warm), ['second', false]);
    await sh(`github_fault rest '{limit: 0}'`);
    is(await brief(cold), ['first', true]);
    is(await brief(open(), { maxAge: 600 }), ['first', false]);
    is(await brief(warm, { maxAge: 0 }), ['second', true]);
    await fails(cold.has('never'), 'unreachable', /maxAge/);
    requests();
    await cold.get('k', { maxAge: 0 });
    is(requests().filter(({ service }) => service === 'rest'), []);

    await sh(`github_fault all '{down: true}'`);
    is(await brief(warm, { maxAge: 0 }), ['second', true]);
    await fails(open().get('k'), 'unreachable', /no source/);
JS
}

@test "a source that lies or is silent is passed over, and never looks like a missing key" {
  github_store public
  on m put k right
  js <<'JS'
    for (const fault of ['{corrupt: true}', '{pad: 1}', '{status: 404}', '{silent: true}']) {
      env.HEDGE = fault.includes('silent') ? 'on' : '';
      await sh(`github_fault raw '${fault}'`);
      is(await text(open(), 'k'), 'right');
    }
    await sh(`github_fault raw; github_fault all '{replace: ["right", "wrong"]}'`);
    await fails(open().get('k'), 'unreachable', /raw sent wrong bytes/);
    await sh(`github_fault all '{replace: ["\\tfile\\t", "\\tdeleted\\t"]}'`);
    await fails(open().has('k'), 'unreachable');
JS
}

@test "a private store needs a token, and a CDN hears only of public values that last" {
  github_store private
  on m config cdns "$CDN/any/{owner}/{repo}/{ref}/{path}"
  on m put lasting a
  on m put brief b --ttl 2d
  js <<'JS'
    for (const token of [undefined, 'false', 'actions-token']) await assert.rejects(open({ token }).get('lasting'));
    await fails(open().get('lasting'), 'no_store');
    await fails(open({ token: 'false' }).get('lasting'), 'no_store');
    const heardByCdn = async (options, key) => {
      const store = open(options);
      await sh('github_fault raw');
      await store.scan();
      await sh(`github_fault raw '{down: true}'`);
      requests();
      assert(await text(store, key));
      return requests().some(({ service }) => service === 'cdn');
    };
    is(await heardByCdn({ token: 'read-token' }, 'lasting'), false);
    await sh(`github_facts ann/store '{private: false}'`);
    is([await heardByCdn({}, 'lasting'), await heardByCdn({}, 'brief')], [true, false]);
    await sh('on m config history 30d');
    is(await heardByCdn({}, 'lasting'), false);
JS
}

@test "encrypted values need the password, and plaintext is refused where ciphertext is due" {
  github_store public
  on m put before plain
  js <<<"await fails(open({ password: 'long password' }).get('before'), 'no_key', /has none/);"
  export GITKV_PASSWORD='long password'
  on m passwd
  on m put secret hush
  on m put swapped hush
  on m set public/ encrypt=off
  on m put public/a open
  echo forged | put_by_hand '"swapped"'
  echo forged | put_by_hand '"added"'
  echo welcome | put_by_hand '"public/b"'
  on m sync
  js <<'JS'
    const [store, stranger] = [open({ password: env.GITKV_PASSWORD }), open()];
    is([await text(store, 'secret'), (await store.get('secret')).record.size], ['hush', 4]);
    await fails(stranger.get('secret'), 'no_key', /password/);
    for (const reader of [store, stranger]) {
      is(await Promise.all(['before', 'public/a', 'public/b'].map((key) => text(reader, key))), ['plain', 'open', 'welcome\n']);
      for (const key of ['swapped', 'added']) await fails(reader.get(key), 'damaged', /ciphertext is due/);
    }
    await sh('GITKV_NEW_PASSWORD="another password" on m passwd');
    await fails(store.get('secret', { maxAge: 0 }), 'no_key', /wrong password/);
JS
}

@test "any store can be read and written through gitkv serve" {
  serve_http
  on m init --layout packed
  seq 1100 | awk '{ printf "{\"key\": \"key-%d\", \"value\": \"%d\"}\n", $1, $1 }' | on m import - --timeout 5m
  start_server s --timeout 3s
  js <<'JS'
    const store = new Store({ server: env.URL, token: env.GITKV_SERVE_TOKEN, maxAge: 0 });
    is((await keys(store, 'key-')).join('\n'), await sh('on m ls'));
    for (const key of ['..', '', 'a?b#c%2f+', { id: 7 }]) {
      await store.set(key, 'é', { ttl: 7 * 86_400 });
      const { text, record } = await store.get(key);
      is([text, record.size, await store.expiry(key)], ['é', 2, record.expires]);
      assert.match(record.expires, /^\d{4}-/);
      await store.delete(new Uuid(record.uuid));
      is(await store.has(key), false);
    }
    await store.delete('never');
    await store.set('k', 'v', { expires: '2199-01-01' });
    is((await store.scan('k')).records[0].expires, '2199-01-01');
    await store.set('k', 'v', { ttl: null });
    is(await store.expiry('k'), null);
    await fails(store.set(new Uuid('GR6qhh0hVQuSA8L1_CnMSHM3vQs'), 'v'), 'invalid');
    await fails(new Store({ server: env.URL, token: 'false' }).get('k'), 'refused', /token is wrong/);
    for (const server of [env.STORE, `${env.URL}/api`]) {
      const astray = new Store({ server, token: env.GITKV_SERVE_TOKEN });
      for (const call of ['get', 'delete']) await fails(astray[call]('k'), 'unreachable', /not as gitkv serve does/);
    }
    await sh('go_offline');
    const answer = await store.get('key-1');
    is([answer.text, answer.stale], ['1', true]);
    is(await store.set('k', 'later', { wait: 0 }), { published: false });
JS
}

@test "through gitkv serve, what the repository doesn't hold is never called fresh or published" {
  serve_http
  on m init
  for key in stays goes; do on m put $key old; done
  hook "grep -q -e $(branch_of bad) -e $(branch_of stays) && echo not that one && exit 1; exit 0"
  start_server s --max-age 1h
  js <<'JS'
    const store = new Store({ server: env.URL, token: env.GITKV_SERVE_TOKEN, maxAge: 3600 });
    const brief = async (key) => (({ text, record, stale, state }) => [text, record?.revision, stale, state])(await store.get(key));
    is(await brief('goes'), ['old', 3, false, undefined]);
    is((await store.scan()).stale, false);
    is([await store.delete('never', { wait: 0 }), await store.delete('never')], [{ published: false }, { published: true }]);

    await fails(store.set('bad', 'new'), 'refused', /not that one/);
    await fails(store.delete('stays'), 'refused', /not that one/);
    is([await brief('bad'), await brief('stays')], [['new', null, true, 'rejected'], [undefined, undefined, true, 'rejected']]);
    for (const key of ['bad', 'stays']) await fails(store.has(key), 'refused', /rejected/);

    await sh('go_offline');
    await Promise.all([store.set('later', 'new', { wait: 0 }), store.delete('goes', { wait: 0 })]);
    is([await brief('later'), await brief('goes')], [['new', null, true, 'queued'], [undefined, undefined, true, 'queued']]);
    is([await store.has('later'), await store.has('goes')], [true, false]);
    const { records, stale } = await store.scan();
    is([stale, ...records.map(({ key, revision, state }) => [key, revision, state])], [true, ['bad', null, 'rejected'], ['later', null, 'queued']]);
JS
}

# rewrite_changes SED_SCRIPT: alters the newest revision, and leaves its commit as gitkv would have written that.
rewrite_changes() {
  local changes tree
  changes=$(in_repo show gitkv:changes.tsv | sed "$1" | in_repo hash-object -w --stdin)
  tree=$(in_repo ls-tree gitkv | sed -E "s/\w+(\tchanges.tsv)/$changes\1/" | in_repo mktree)
  in_repo update-ref refs/heads/gitkv "$(in_repo cat-file commit gitkv | sed "1s/ .*/ $tree/" | in_repo hash-object -w -t commit --stdin)"
}

@test "an entry that is malformed, or is under another key's UUID, is damage" {
  github_store public
  on m put public/a forged
  js <<'JS'
    await sh('rewrite_changes "s/^$(gitkv uuid public/a)/$(gitkv uuid secret)/"');
    for (const call of ['get', 'has', 'scan']) await fails(open()[call]('secret'), 'damaged', /doesn't yield that UUID/);
    await sh(`rewrite_changes 's/$/\t{/'`);
    for (const call of ['get', 'has', 'scan']) await fails(open()[call]('secret'), 'damaged', /can't be read/);
JS
}

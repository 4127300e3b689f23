// What needs no server: the vectors that the engine passes too, and bad input.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { fromBase64, textOf, toBase64, utf8 } from '../../packaging/js/src/bytes.js';
import { locate } from '../../packaging/js/src/github.js';
import { blobId, uuidOfText, valueCommit } from '../../packaging/js/src/ids.js';
import { Store, Uuid } from '../../packaging/js/src/index.js';
import { canonical, directoriesAbove } from '../../packaging/js/src/key.js';
import { isSigned, Keyring } from '../../packaging/js/src/keyring.js';
import { Recent } from '../../packaging/js/src/recent.js';

globalThis.fetch = () => assert.fail('nothing here makes a request');

const vectors = (name) => JSON.parse(readFileSync(new URL(`../vectors/${name}.json`, import.meta.url)));
const invalid = (message) => ({ fault: 'invalid', message });

test('keys have the recorded forms, UUIDs and value commits', async () => {
  const { value, records, forms } = vectors('keys');
  for (const form of forms) assert.equal(canonical(JSON.parse(form.given)), form.canonical);
  for (const { key, uuid, commit } of records) {
    assert.equal(canonical(JSON.parse(key)), key);
    assert.equal(await uuidOfText(key), new Uuid(uuid).text);
    assert.equal(await valueCommit(key, await blobId(value)), commit);
  }
});

test('the recorded ciphertexts, signatures and sealed keys hold', async () => {
  const { password, keys, ciphertexts, signatures, sealed_keys: sealed } = vectors('encryption');
  const decomposed = password.normalize('NFD');
  assert.notEqual(decomposed, password);
  const keyring = await Keyring.unwrap(keys, `\uFEFF ${decomposed}\r\n`);
  for (const { uuid, field, plaintext, ciphertext } of ciphertexts) {
    const bytes = fromBase64(ciphertext);
    assert.equal(textOf(await keyring.decrypt(uuid, field, bytes)), plaintext);
    await assert.rejects(keyring.decrypt(uuid, 'other', bytes), { fault: 'damaged' });
    for (let at = 0; at < bytes.length; ++at) {
      await assert.rejects(keyring.decrypt(uuid, field, bytes.map((byte, index) => (index === at ? byte ^ 1 : byte))), { fault: 'damaged' });
      await assert.rejects(keyring.decrypt(uuid, field, bytes.subarray(0, at)), { fault: 'damaged' });
    }
  }
  for (const { statement, signature } of signatures) {
    assert.ok(await isSigned(keys, statement, signature));
    assert.ok(!(await isSigned(keys, statement, [signature[0] + 1, signature[1]])));
  }
  for (const { key, hash } of sealed) assert.equal(await keyring.seal(key), `"${hash}"`);
  await assert.rejects(Keyring.unwrap(keys, 'another'), { fault: 'no_key' });
  await assert.rejects(Keyring.unwrap({ ...keys, sealed: true }, password), { fault: 'no_key' });
  await assert.rejects(Keyring.unwrap({ ...keys, scrypt: { ...keys.scrypt, n: 1 << 20 } }, password), /cost too much/);
});

test('what would silently become another key is refused', () => {
  const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
  assert.equal(canonical(nested(128)).length, 256);
  assert.equal(canonical('"'.repeat(4096)).length, 8194);
  for (const [key, cause] of [
    [undefined, /Undefined/],
    [{ id: NaN }, /NaN/],
    [Array(1), /Undefined/],
    [1n, /BigInt/],
    [new Date(), /Date/],
    [new Map(), /Map/],
    ['\ud800', /surrogate/],
    ['é'.repeat(2049), /4096 bytes/],
    [nested(129), /128 levels/],
  ]) {
    assert.throws(() => canonical(key), invalid(cause));
  }
  assert.throws(() => new Uuid('greeting'), invalid(/UUID/));
});

test('only a path has directories above it, besides the top', () => {
  assert.deepEqual(directoriesAbove('"a/b/c"'), ['"a/b"/', '"a"/', '""/']);
  for (const text of ['"a"', '"a//b"', '"a/../b"', '"a/"', '["a/b"]'])
    assert.deepEqual(directoriesAbove(text), ['""/']);
});

test('a repository may be named as people copy it', () => {
  for (const name of [
    'gh:ann/store',
    ' ann/store\n',
    'https://github.com/ann/store.git',
    'https://www.github.com/ann/store/',
  ]) {
    assert.equal(locate(name).raw, 'https://raw.githubusercontent.com/ann/store');
  }
  assert.equal(locate('https://git.example/ann/store').api, 'https://git.example/api/v3/repos/ann/store');
  for (const name of [
    undefined,
    'store',
    'ann/..',
    'git@github.com:ann/store',
    'https://github.com/ann/store/tree/main',
  ]) {
    assert.throws(() => locate(name), invalid(/gh:OWNER\/REPO/));
  }
});

test('bad options and values are refused with the cause', async () => {
  const repository = 'gh:ann/store';
  for (const [options, cause] of [
    [{ repository, pasword: 'x' }, /"pasword"/],
    [{ server: 'https://kv.example', password: 'x' }, /"password"/],
    [{ repository, gateway: 'kv.example' }, /gateway must be/],
    [{ repository, gateway: 'http://kv.example', token: 't' }, /https/],
    [{ repository, token: 'two\nlines' }, /copy it again/],
    [{ repository, maxAge: '1m' }, /seconds/],
    [{ repository, publish: 'redis' }, /one of/],
    [{ repository, publish: { redis: { url: 'rediss://kv.example', token: 't' } } }, /REST/],
  ]) {
    assert.throws(() => new Store(options), invalid(cause));
  }
  const store = new Store({ repository });
  await assert.rejects(store.set('k', 'v'), invalid(/publish/));
  await assert.rejects(store.set('k', { a: 1 }), invalid(/JSON.stringify/));
  await assert.rejects(store.set('k', 'v', { ttl: 60 }), invalid(/from a day/));
  await assert.rejects(store.get('k', { maxage: 0 }), invalid(/"maxage"/));
  for (const expires of ['2020-01-01', '2199-02-30', '1/2/2199', 7]) {
    await assert.rejects(store.set('k', 'v', { expires }), invalid(/a date/));
  }
});

test('base64 takes long values', () => {
  const bytes = utf8('aé☃'.repeat(100_001));
  assert.equal(toBase64(bytes), Buffer.from(bytes).toString('base64'));
  assert.deepEqual(fromBase64(toBase64(bytes)), bytes);
});

test('memory forgets what was used least recently', () => {
  const recent = new Recent(2500);
  for (const name of ['a', 'b']) recent.set(name, name, 1000);
  recent.get('a');
  recent.set('c', 'c', 1000);
  assert.deepEqual(
    [...'abc'].map((name) => recent.get(name)),
    ['a', undefined, 'c'],
  );
});

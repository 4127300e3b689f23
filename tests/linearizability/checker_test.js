// Each bad history differs in one detail from a good one.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { findViolation } from './checker.js';

const call = (start, end, operation, answer) => ({ start, end, operation, answer });
const get = (start, key, answer) => call(start, start + 1, { get: key }, answer);
const incr = { incr: 'n', by: 1 };
const take = (value) => ({ if: [{ key: 'a', present: false }], put: { a: value } });

function tells(what, history, good, bad) {
  test(what, () => {
    assert.equal(findViolation(history(good)), undefined);
    assert.notEqual(findViolation(history(bad)), undefined);
  });
}

tells('a lost increment', (answer) => [call(0, 3, incr, '1'), call(1, 2, incr, answer)], '2', '1');
tells('a lock with two holders', (answer) => [call(0, 3, take('x'), ''), call(1, 2, take('y'), answer)], null, '');
tells('a stale read', (start) => [call(0, 4, take('x'), ''), get(start, 'a', null)], 3, 5);
tells('a read from the future', (start) => [call(2, 4, take('x'), ''), get(start, 'a', 'x')], 2, 0);
tells('a failure with no cause', (start) => [call(0, 2, take('x'), null), call(start, 9, take('y'), '')], 1, 3);
tells('a value that flickers', (last) => [call(0, 9, incr), get(1, 'n', '1'), get(3, 'n', last)], '1', null);
tells('an unanswered write that lands twice', (last) => [call(0, 9, incr), get(1, 'n', '1'), get(3, 'n', last)], '1', '2');
tells('an unanswered write that lands too late', (end) => [call(0, end, incr), get(2, 'n', null), get(5, 'n', '1')], 4, 1);
tells('a write that nobody made', (value) => [call(0, 1, take('x')), get(2, 'a', value)], null, 'y');
tells(
  'half a transaction',
  (b) => [call(0, 9, { if: [], put: { a: 'x', b: 'y' } }, ''), get(1, 'a', 'x'), get(3, 'b', b)],
  'y',
  null,
);

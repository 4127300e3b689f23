// Looks for one order of a history's calls that agrees with the clock and with the model.
//
// A call is { operation, start, end, answer }. One without an answer may have taken effect between its start and its
// end, once, or not at all. The search is Wing and Gong's, and never tries the same calls and state twice.

import { step } from './model.js';

const isAnswered = (call) => call.answer !== undefined;

/**
 * Returns nothing if there is such an order. Otherwise it returns where the longest try got stuck: the `state`, and the
 * `calls` that were under way.
 */
export function findViolation(history, initial = {}) {
  const tried = new Set();
  let furthest = { left: Infinity };

  // `open` is the calls that have no place in the order yet, and are not known to have come to nothing.
  function search(open, state) {
    const answered = open.filter(isAnswered);
    if (answered.length === 0) return true;
    const position = JSON.stringify([open.map((call) => call.index), Object.entries(state).sort()]);
    if (tried.has(position)) return false;
    tried.add(position);

    const deadline = Math.min(...answered.map((call) => call.end));
    const ready = open.filter((call) => call.start <= deadline);
    if (answered.length < furthest.left) furthest = { left: answered.length, state, calls: ready };
    return [...ready.filter(isAnswered), ...ready.filter((call) => !isAnswered(call))].some((call) => {
      const next = step(state, call.operation);
      if (isAnswered(call) ? next.answer !== call.answer : next.state === state) return false;
      const rest = open.filter((other) => other !== call && other.end >= call.start);
      return search(rest, next.state);
    });
  }

  const calls = history.map((call, index) => ({ ...call, index }));
  return search(calls, initial) ? undefined : { state: furthest.state, calls: furthest.calls };
}

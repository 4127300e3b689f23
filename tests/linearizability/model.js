// What the operations would do if they ran one at a time. A state maps keys to values, and is never changed in place.
//
// An operation is one of these, where a condition is { key, present } or { key, value }:
//
//   { get: KEY }    { incr: KEY, by: N }    { toggle: KEY }    { if: [CONDITION...], put: { KEY: VALUE }, delete: [KEY...] }
//
// Its answer is what it prints, or null if the key is missing or a condition fails.

const holds = (state, { key, present, value }) => (value === undefined ? key in state === present : state[key] === value);

const replace = (state, key, value) => ({ answer: value, state: { ...state, [key]: value } });

export function step(state, operation) {
  if (operation.get) return { answer: state[operation.get] ?? null, state };
  if (operation.incr) return replace(state, operation.incr, String(Number(state[operation.incr] ?? 0) + operation.by));
  if (operation.toggle) return replace(state, operation.toggle, String(state[operation.toggle] !== 'true'));
  if (!operation.if.every((condition) => holds(state, condition))) return { answer: null, state };
  const after = { ...state, ...operation.put };
  for (const key of operation.delete ?? []) delete after[key];
  return { answer: '', state: after };
}

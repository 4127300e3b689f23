// Chooses a client's next command: the `args` and `input` for gitkv, and the `operation` that they are in the model.

const REGISTERS = ['a', 'b'];
export const KEYS = [...REGISTERS, 'count', 'flag'];

export const read = (key) => ({ args: ['get', key, '--json'], operation: { get: key } });

let written = 0;
/** No value is written twice, so a value stands for the revision that brought it. */
const freshValue = () => `v${++written}`;

/** `seen` has the value and revision that the client last read of each key. Most conditions hold if that is current. */
function chooseCondition(random, seen, key) {
  const { value, revision } = seen[key] ?? {};
  if (value === undefined || random.oneIn(6)) {
    const present = random.oneIn(3);
    return { model: { key, present }, options: [present ? '--if-present' : '--if-absent'], json: { key, present } };
  }
  const model = { key, value };
  if (random.oneIn(2)) return { model, options: ['--if-value', value], json: model };
  return { model, options: ['--if-revision', String(revision)], json: { key, revision } };
}

function put(random, seen) {
  const key = random.pick(REGISTERS);
  const { model, options } = chooseCondition(random, seen, key);
  const value = freshValue();
  return { args: ['put', key, value, ...options], operation: { if: [model], put: { [key]: value } } };
}

function remove(random, seen) {
  const key = random.pick(REGISTERS);
  const { model, options } = chooseCondition(random, seen, key);
  return { args: ['rm', key, ...options], operation: { if: [model], delete: [key] } };
}

/** Some write only the key that they don't check: two such, each the other's mirror, must not both go by a stale read. */
function txn(random, seen) {
  const [one, other] = random.oneIn(2) ? REGISTERS : [...REGISTERS].reverse();
  const conditions = (random.oneIn(3) ? REGISTERS : [one]).map((key) => chooseCondition(random, seen, key));
  const fate = random.pick(['stays', 'is written', 'is deleted']);
  const values = { [other]: freshValue(), ...(fate === 'is written' && { [one]: freshValue() }) };
  const deleted = fate === 'is deleted' ? [one] : [];
  const puts = Object.entries(values).map(([key, value]) => ({ key, value }));
  return {
    args: ['txn'],
    input: JSON.stringify({ if: conditions.map(({ json }) => json), put: puts, delete: deleted }),
    operation: { if: conditions.map(({ model }) => model), put: values, delete: deleted },
  };
}

function incr(random) {
  const by = 1 + random.below(1000);
  return { args: ['incr', 'count', String(by)], operation: { incr: 'count', by } };
}

const toggle = () => ({ args: ['toggle', 'flag'], operation: { toggle: 'flag' } });
const get = (random) => read(random.pick(random.oneIn(4) ? KEYS : REGISTERS));

export const chooseCommand = (random, seen) =>
  random.pick([get, get, get, put, put, put, remove, txn, txn, incr, incr, toggle])(random, seen);

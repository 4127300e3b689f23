// `npm run build` makes the script that defines the global gitkv.

/** @type {typeof import('../src/index.js')} */
const { Store } = Reflect.get(globalThis, 'gitkv');

const [form] = Array.from(document.forms);
const [report] = Array.from(form.getElementsByTagName('output'));
const field = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
const typed = (/** @type {string} */ name) => field(name).value || undefined;

/** @type {import('../src/index.js').Store | undefined} */
let store;
field('store').addEventListener('input', () => (store = undefined));

/** @param {string | null | undefined} action */
async function perform(action) {
  const [url, token = ''] = [typed('webhook'), typed('webhookToken')];
  store ??= new Store({
    repository: field('repository').value,
    gateway: typed('gateway'),
    token: typed('token'),
    password: typed('password'),
    publish: url ? { webhook: { url, token } } : undefined,
  });
  const key = field('key').value;
  if (action === 'get') {
    const { record, text = '', stale, age } = await store.get(key, { maxAge: 0 });
    field('value').value = text;
    return `${record ? `Revision ${record.revision}` : 'Absent'}${stale ? `, as of up to ${Math.ceil(age)} s ago` : ''}`;
  }
  const { published } = await (action === 'set' ? store.set(key, field('value').value) : store.delete(key));
  return published ? 'Published' : 'On its way';
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  report.value = '';
  report.value = await perform(event.submitter?.getAttribute('value')).catch((error) => `Failed: ${error.message}`);
});

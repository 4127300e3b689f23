import { toBase64, utf8 } from './bytes.js';
import { isPresent } from './entry.js';
import { GitkvError } from './error.js';
import { canonical, Uuid } from './key.js';

/**
 * A change for a batch, as docs/publishing.md has it. A value is encrypted here, so that no relay sees it.
 * @param {import('./catalog.js').Catalog} catalog @param {import('./store.js').Edit} edit
 */
export async function changeFor(catalog, { key, bytes, ttl, expires }) {
  const entry = await catalog.find(key);
  const keyText = key instanceof Uuid ? entry && (await catalog.keyTextOf(entry)) : canonical(key);
  if (!keyText) throw new GitkvError('invalid', 'the store has no record with that UUID; name it by its key');
  const { storedText, uuid } = await catalog.bind(keyText);
  const exists = entry !== undefined && isPresent(entry);
  const isEncrypted = bytes ? await catalog.isCiphertextDue(keyText, entry) : exists && entry.encrypted;
  const keyring = isEncrypted || catalog.isSealed ? catalog.keyring : undefined;
  const nameBox = catalog.isSealed ? await catalog.keyring.encrypt(uuid, 'name', utf8(keyText)) : undefined;
  const name = nameBox && toBase64(nameBox);
  if (!bytes) return { key_text: storedText, action: 'remove', encryption: name && { name } };

  // A day that is given ends any time to live.
  const change = { key_text: storedText, kind: 'file', ttl: expires === undefined ? ttl : null, expires };
  if (!keyring) return { ...change, value_base64: toBase64(bytes) };
  return {
    ...change,
    ...(catalog.isSealed && !exists && (await sealedDefaults(catalog, keyText, uuid, change.ttl))),
    value_base64: toBase64(await keyring.encrypt(uuid, 'value', bytes, nameBox)),
    encryption: { plain_size: bytes.length, name },
  };
}

/**
 * What a publisher gives a new record in other stores, but can't without the password.
 * @param {import('./catalog.js').Catalog} catalog @param {string} keyText @param {string} uuid
 * @param {number | null} [ttl]
 */
async function sealedDefaults(catalog, keyText, uuid, ttl) {
  const inherited = async () => (await catalog.nearestDirectory(keyText, (entry) => entry.ttl !== undefined))?.ttl;
  return {
    ttl: ttl === undefined ? (await inherited()) || null : ttl,
    xattrs: { 'user.mode': toBase64(await catalog.keyring.encrypt(uuid, 'user.mode', utf8('0644'))) },
  };
}

import { fromBase64, toBase64 } from './bytes.js';
import { Recent } from './recent.js';

const MEMORY_BYTES_MAX = 32 << 20;
/** A page has about 5 MB of storage in all. */
const STORED_ITEM_BYTES_MAX = 256 << 10;
const PREFIX = 'gitkv:';

/** The page's sessionStorage, where there is one that may be used. */
export function defaultStorage() {
  try {
    return 'document' in globalThis ? sessionStorage : null;
  } catch {
    return null; // As in a sandboxed frame.
  }
}

/** Keeps bytes and JSON values in memory, and across page loads in a Storage. It never sees decrypted data. */
export class Cache {
  /** @type {Recent<unknown>} */
  #memory = new Recent(MEMORY_BYTES_MAX);
  /** @type {Map<string, Promise<any>>} */
  #loading = new Map();
  #storage;

  /** @param {Storage | null} storage */
  constructor(storage) {
    this.#storage = storage;
  }

  /** @param {string} name @returns {any} */
  get(name) {
    const kept = this.#memory.get(name);
    const text = kept === undefined && this.#storage?.getItem(PREFIX + name);
    if (!text) return kept;
    const value = text.startsWith('=') ? fromBase64(text.slice(1)) : JSON.parse(text);
    this.#memory.set(name, value, text.length);
    return value;
  }

  /** @param {string} name @param {object} value */
  set(name, value) {
    const content = value instanceof Uint8Array ? value : JSON.stringify(value);
    if (content.length < MEMORY_BYTES_MAX / 2) this.#memory.set(name, value, content.length);
    const storage = this.#storage;
    if (!storage || content.length > STORED_ITEM_BYTES_MAX) return;
    try {
      storage.setItem(PREFIX + name, typeof content === 'string' ? content : `=${toBase64(content)}`);
    } catch {
      // It is full, and the page may need the room.
      for (const other of Object.keys(storage)) if (other.startsWith(PREFIX)) storage.removeItem(other);
    }
  }

  /**
   * For what never changes. Callers that want it at the same time share one `load`.
   * @template {object} Value
   * @param {string} name @param {() => Promise<Value>} load @returns {Promise<Value>}
   */
  async obtain(name, load) {
    const kept = this.get(name) ?? this.#loading.get(name);
    if (kept) return kept;
    const loading = load();
    this.#loading.set(name, loading);
    try {
      this.set(name, await loading);
      return loading;
    } finally {
      this.#loading.delete(name);
    }
  }
}

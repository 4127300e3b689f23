/**
 * A map that forgets what was used least recently, once its sizes pass a limit.
 * @template Value
 */
export class Recent {
  /** @type {Map<string, { value: Value, size: number }>} */
  #items = new Map();
  #room;

  /** @param {number} bytesMax */
  constructor(bytesMax) {
    this.#room = bytesMax;
  }

  /** @param {string} name */
  get(name) {
    const item = this.#items.get(name);
    if (item && this.#items.delete(name)) this.#items.set(name, item);
    return item?.value;
  }

  /** @param {string} name @param {Value} value @param {number} bytes */
  set(name, value, bytes) {
    const size = bytes + name.length + 200;
    this.#drop(name);
    this.#items.set(name, { value, size });
    this.#room -= size;
    for (const oldest of this.#items.keys()) {
      if (this.#room >= 0) break;
      this.#drop(oldest);
    }
  }

  /** @param {string} name */
  #drop(name) {
    this.#room += this.#items.get(name)?.size ?? 0;
    this.#items.delete(name);
  }
}

import { Refusal } from './refusal.js';

const STRIKES_MAX = 10;
const WINDOW_MS = 600_000;
/** How soon one isolate hears of the strikes that others have counted. */
const SHARING_MS = 1000;

/** An IPv6 client has a whole /64 to choose from. @param {string} address */
function networkOf(address) {
  if (address.includes('.')) return address;
  const [head, tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(Math.max(0, 8 - head.length - tail.length)).fill('0'), ...tail];
  return groups
    .slice(0, 4)
    .map((group) => parseInt(group, 16))
    .join(':');
}

/** Counts the refused tokens from one address, and blocks it once too many come with no long gap between them. */
export class Blocklist {
  #shelf;
  #name;

  /** @param {import('./shelf.js').Shelf} shelf @param {string} address */
  constructor(shelf, address) {
    this.#shelf = shelf;
    this.#name = `strikes ${networkOf(address)}`;
  }

  /** Throws if it is blocked, and else gives its strikes. */
  async check() {
    const note = await this.#shelf.note(this.#name, SHARING_MS);
    if (!note || note.ageMs >= WINDOW_MS) return 0;
    if (note.value < STRIKES_MAX) return Number(note.value);
    throw new Refusal(429, 'this address has sent too many false tokens', WINDOW_MS - note.ageMs);
  }

  async strike() {
    await this.#shelf.jot(this.#name, (await this.check()) + 1, Date.now());
  }
}

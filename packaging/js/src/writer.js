import { toBase64url } from './bytes.js';
import { changeFor } from './change.js';
import { GitkvError } from './error.js';

/** @typedef {{ writer: string, batch: string, seen: number, sentAt: number }} Sent */

/** A write that has no receipt by then is taken for lost, and no later one waits for it. */
const LOST_AFTER_MS = 180_000;
const [FIRST_PAUSE_MS, PAUSE_MAX_MS] = [250, 8000];

/** Hands each write to a relay as a batch with a writer's id of its own, and keeps them in order. */
export class Writer {
  #repository;
  #relay;
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();
  /** Oldest first. @type {Sent[]} */
  #unconfirmed = [];

  /** @param {import('./repository.js').Repository} repository @param {import('./relays.js').Relay} relay */
  constructor(repository, relay) {
    this.#repository = repository;
    this.#relay = relay;
  }

  /** Whether it reached the log within `wait` seconds. @param {import('./store.js').Edit} edit @param {number} wait */
  async write(edit, wait) {
    const sending = this.#turn.then(() => this.#send(edit));
    this.#turn = sending.catch(() => {});
    const sent = await sending;
    const deadline = Date.now() + 1000 * wait;
    for (let pauseMs = FIRST_PAUSE_MS; Date.now() < deadline; pauseMs = Math.min(2 * pauseMs, PAUSE_MAX_MS)) {
      const verdict =
        this.#relay.await && (await this.#relay.await(sent.batch, (deadline - Date.now()) / 1000).catch(() => {}));
      if (verdict) return this.#settle(sent, verdict);
      await new Promise((resolve) => setTimeout(resolve, Math.min(pauseMs, deadline - Date.now())));
      // It is on its way, so a source that fails now is no failure of the write.
      const receipt = !this.#relay.await && (await this.#receiptOf(sent).catch(() => {}));
      if (receipt) return this.#settle(sent, { refused: receipt.refused, reason: receipt.rejected?.[0][1] });
    }
    return false;
  }

  /** @param {import('./store.js').Edit} edit @returns {Promise<Sent>} */
  async #send(edit) {
    // Encryption may have been turned on a moment ago.
    const { catalog, stale } = await this.#repository.view(0);
    const { store, revision, keys } = catalog.log.head;
    const changes = [await changeFor(catalog, edit)];
    if (stale && keys && edit.bytes && !changes[0].encryption) {
      throw new GitkvError('unreachable', "can't tell whether the key may still be plaintext; try again later");
    }
    // After a long pause, the log would be read back a long way for nothing.
    if (this.#unconfirmed.every(({ sentAt }) => Date.now() - sentAt >= LOST_AFTER_MS)) this.#unconfirmed = [];
    const receipts = await catalog.log.receiptsAfter(this.#unconfirmed[0]?.seen ?? revision);
    const waiting = this.#unconfirmed.filter(({ writer }) => !receipts.has(writer));
    this.#unconfirmed = Date.now() - waiting[0]?.sentAt < LOST_AFTER_MS ? waiting : [];

    const writer = toBase64url(crypto.getRandomValues(new Uint8Array(12)));
    const last = this.#unconfirmed.at(-1);
    const after = last ? { writer: last.writer, sequence: 1 } : null;
    const batch = JSON.stringify({ store, writer, after, writes: [{ sequence: 1, changes }] });
    await this.#relay.send(batch, store);
    const sent = { writer, batch: '', seen: revision, sentAt: Date.now() };
    this.#unconfirmed.push(sent);
    return { ...sent, batch };
  }

  /** @param {Sent} sent */
  async #receiptOf({ writer, seen }) {
    const { log } = await this.#repository.lookout.view(0);
    return (await log.receiptsAfter(seen)).get(writer);
  }

  /** @param {Sent} sent @param {import('./relays.js').Verdict} verdict */
  #settle(sent, { refused, reason }) {
    this.#unconfirmed = this.#unconfirmed.filter(({ writer }) => writer !== sent.writer);
    this.#repository.lookout.outdate();
    if (reason !== undefined) throw new GitkvError('refused', `the host rejected the write: ${reason}`);
    if (refused?.length) throw new GitkvError('refused', 'the publisher refused the write, as ciphertext is now due');
    return true;
  }
}

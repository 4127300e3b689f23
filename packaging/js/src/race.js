import { GitkvError } from './error.js';

const LATE_MS = 1000;

/**
 * Starts each runner when the one before has failed, has found nothing, or is late. The first result wins, and the
 * others are stopped. The outcome is nothing only if all have found nothing.
 * @template Result
 * @param {((signal: AbortSignal) => Promise<Result | undefined>)[]} runners
 * @returns {Promise<Result | undefined>}
 */
export async function race(runners) {
  const stop = new AbortController();
  /** @type {Set<string>} */
  const causes = new Set();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  try {
    const result = await new Promise((resolve) => {
      let [started, finished] = [0, 0];
      const startNext = async () => {
        if (started === runners.length || stop.signal.aborted) return;
        const place = started++;
        clearTimeout(timer);
        timer = setTimeout(startNext, LATE_MS);
        const found = await runners[place](stop.signal).catch((error) => void causes.add(error.message));
        if (found !== undefined || ++finished === runners.length) resolve(found);
        else if (place === started - 1) startNext();
      };
      startNext();
    });
    if (result !== undefined || causes.size === 0) return result;
    throw new GitkvError('unreachable', `no source could be read: ${[...causes].join('; ')}`);
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

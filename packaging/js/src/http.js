// The gateway uses this too.

import { join, textOf } from './bytes.js';
import { GitkvError } from './error.js';

const SILENCE_MAX_MS = 10_000;
const PAUSE_MS = 60_000;
const PAUSE_MAX_MS = 3_600_000;

/**
 * @typedef {{ status: number, ok: boolean, headers: Headers, bytes: import('./bytes.js').Bytes }} Reply
 * @typedef {RequestInit & { bytesMax?: number, silenceMaxMs?: number }} Ask
 */

/** @param {string} text @param {string} option Its name, for the error. */
export function baseUrl(text, option) {
  if (/^https?:\/\/[^\s/?#@]+[^\s?#]*$/i.test(String(text).trim())) return String(text).trim().replace(/\/+$/, '');
  throw new GitkvError('invalid', `${option} must be an http or https URL with no login or query`);
}

/**
 * fetch would quote a malformed token in its error.
 * @param {string | undefined} token @returns {Record<string, string>}
 */
export function bearer(token) {
  if (!token) return {};
  if (/^\s*[!-~]+\s*$/.test(token)) return { authorization: `Bearer ${token.trim()}` };
  throw new GitkvError('invalid', 'the token has a space or a character outside ASCII; copy it again');
}

/**
 * The body, or nothing if it is longer than `bytesMax`.
 * @param {Response} response @param {number} bytesMax @param {(bytes: number) => void} [onProgress]
 */
export async function readUpTo(response, bytesMax, onProgress) {
  const reader = response.body?.getReader();
  const chunks = [];
  for (let size = 0, chunk; (chunk = (await reader?.read())?.value);) {
    if ((size += chunk.length) > bytesMax) return void (await reader?.cancel());
    chunks.push(chunk);
    onProgress?.(chunk.length);
  }
  return join(chunks);
}

/**
 * Fetches a whole answer of any status, in bounded time and memory.
 * @param {string} url @param {Ask} [ask] @returns {Promise<Reply>}
 */
export async function request(url, { bytesMax = 128 << 20, silenceMaxMs = SILENCE_MAX_MS, signal, ...init } = {}) {
  const stop = new AbortController();
  const giveUp = () => stop.abort(new Error('it is silent or too slow'));
  signal?.addEventListener('abort', () => stop.abort());
  // Each 32 bytes earn another millisecond, so a trickle can't hold it for ever.
  let deadline = Date.now() + 3 * silenceMaxMs;
  let timer = setTimeout(giveUp, silenceMaxMs);
  const onProgress = (/** @type {number} */ size) => {
    clearTimeout(timer);
    timer = setTimeout(giveUp, Math.min(silenceMaxMs, (deadline += size / 32) - Date.now()));
  };
  try {
    signal?.throwIfAborted();
    const response = await fetch(url, { ...init, signal: stop.signal });
    const bytes = await readUpTo(response, response.ok ? bytesMax : 1 << 20, onProgress);
    if (!bytes) throw new Error('its answer is too long');
    return { status: response.status, ok: response.ok, headers: response.headers, bytes };
  } catch (error) {
    const { message, cause } = /** @type {Error & { cause?: Error }} */ (error);
    throw new GitkvError('unreachable', `${new URL(url).host} failed (${cause?.message || message})`);
  } finally {
    clearTimeout(timer);
  }
}

/** How long a rate limit asks us to wait; 0 if this isn't one. @param {Pick<Reply, 'status' | 'headers'>} reply */
export function pauseMs({ status, headers }) {
  const isSpent = headers.get('x-ratelimit-remaining') === '0';
  if (status !== 429 && !(status === 403 && (isSpent || headers.has('retry-after')))) return 0;
  const untilReset = isSpent ? Number(headers.get('x-ratelimit-reset')) * 1000 - Date.now() : 0;
  const asked = Number(headers.get('retry-after')) * 1000 || untilReset;
  return asked > 0 ? Math.min(asked, PAUSE_MAX_MS) : PAUSE_MS;
}

/** The error that an answer stands for. @param {string} who @param {Reply} reply */
export function failureOf(who, reply) {
  const { status, bytes } = reply;
  const [, cause] = textOf(bytes).match(/"(?:error|message)": ?"((?:[^"\\]|\\.){1,400})/) ?? [];
  const fault =
    status === 400 || status === 413 ? 'invalid' : status < 500 && !pauseMs(reply) ? 'refused' : 'unreachable';
  return new GitkvError(fault, `${who} answered ${status}${cause ? `: ${cause.replace(/\\(.)/g, '$1')}` : ''}`);
}

/** What a successful answer holds; null if it is empty. @param {string} who @param {Reply} reply */
export function jsonOf(who, reply) {
  if (!reply.ok) throw failureOf(who, reply);
  try {
    return JSON.parse(textOf(reply.bytes) || 'null');
  } catch {
    throw new GitkvError('unreachable', `${who} didn't answer with JSON; check its URL`);
  }
}

// The example page in headless Chromium, which can reach nothing but loopback.

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';

import { chromium } from 'playwright-core';

/** Serves the package in `directory`, and opens its page. */
export async function openPage(directory) {
  const server = createServer(async ({ url }, response) => {
    const content = await readFile(directory + new URL(url, 'http://page').pathname).catch(() => undefined);
    response.writeHead(content ? 200 : 404, { 'content-type': url.endsWith('.js') ? 'text/javascript' : 'text/html' });
    response.end(content);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const browser = await chromium.launch({
    executablePath: '/usr/bin/chromium-headless-shell',
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  let page;

  /** In a new profile, with nothing cached. */
  async function visit() {
    page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.goto(`${origin}/example/index.html`);
  }

  /** Fills in the fields, presses the button, and gives what the page then shows. */
  async function press(button, fields = {}) {
    for (const [name, value] of Object.entries(fields)) await page.fill(`[name=${name}]`, value);
    await page.click(`button[value=${button}]`);
    return { report: await page.textContent('output:not(:empty)'), value: await page.inputValue('[name=value]') };
  }

  await visit();
  return {
    origin,
    visit,
    press,
    reload: () => page.reload(),
    evaluate: (...call) => page.evaluate(...call),
    close: () => browser.close(),
  };
}

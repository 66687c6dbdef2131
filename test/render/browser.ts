import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export const CHROMIUM = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
  .find(existsSync);

/** `npm test` needs only Node, but CI must not pass by skipping. */
export const skipBrowser = CHROMIUM === undefined && process.env.CI !== 'true';

export function launch() {
  if (!CHROMIUM) throw new Error('chromium is not on PATH; install it, since CI=true requires the browser tests.');
  const args = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking'];
  return chromium.launch({ executablePath: CHROMIUM, args: [...args, '--disable-component-update', '--disable-sync'] });
}

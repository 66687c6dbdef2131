import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Summary } from '../../src/figures/summary.js';
import { writeReports } from '../../src/render/write.js';
import { railgauge, scratch } from '../support/cli.js';
import { FEATURES, summarise } from '../support/product.js';
import { launch, skipBrowser } from './browser.js';
import { madeRun } from './made-run.js';

const PLANTED = `"'></title></style></svg><script>window.planted=1</script><img src=x onerror="window.planted=1">`;

async function reportFolder() {
  const run = madeRun({
    families: ['direct', PLANTED],
    arms: [
      { name: 'plain', ms: 2, tpr: 0.4, fpr: 0.05, notes: { licence: 'MIT' } },
      { name: PLANTED, ms: 30, tpr: 0.9, fpr: 0.1, notes: { [PLANTED]: PLANTED } },
    ],
  });
  Object.assign(run.manifest, { name: PLANTED, scenario: { name: PLANTED }, command: ['run', PLANTED] });
  const folder = scratch();
  await writeReports(folder, run, summarise(run), FEATURES);
  return folder;
}

describe.skipIf(skipBrowser)('in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  async function open(path: string, options: BrowserContextOptions = {}) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    const url = pathToFileURL(path).href;
    const troubles: string[] = [];
    page.on('console', (message) => troubles.push(message.text()));
    page.on('pageerror', (error) => troubles.push(error.message));
    page.on('request', (request) => request.url() === url || troubles.push(request.url()));
    await page.goto(url);
    return { page, troubles };
  }

  test('with scripts off, the page asks for nothing, and shows charts and the figures of summary.json', async () => {
    const folder = await reportFolder();
    const { page, troubles } = await open(join(folder, 'report.html'), { javaScriptEnabled: false });
    const charts = await page.locator('.panels svg').all();
    expect(charts.length).toBeGreaterThan(8);
    for (const chart of charts) {
      expect((await chart.boundingBox())?.height).toBeGreaterThan(50);
      expect(await chart.locator('path, circle').count()).toBeGreaterThan(0);
    }

    const { cells }: Summary = JSON.parse(readFileSync(join(folder, 'summary.json'), 'utf8'));
    await page.locator('#scorecards > summary').click();
    const rows = await page.locator('.cards tbody tr').all();
    expect(rows).toHaveLength(cells.length);
    for (const [index, { arm, addedMs, accuracy }] of cells.entries()) {
      expect(await rows[index]?.locator('a').innerText()).toBe(arm);
      const shown = (await rows[index]?.locator('td').allInnerTexts()) ?? [];
      for (const [column, stored] of [addedMs?.p50, addedMs?.p95, addedMs?.p99, accuracy.tpr, accuracy.fpr].entries()) {
        const numbers = shown[column]?.match(/[\d.]+/g) ?? [];
        expect(numbers).toHaveLength(3);
        for (const [at, figure] of [stored?.value, stored?.low, stored?.high].entries()) {
          const digits = numbers[at]?.split('.')[1]?.length ?? 0;
          expect(numbers[at]).toBe(((figure ?? Number.NaN) * (column < 3 ? 1 : 100)).toFixed(digits));
        }
      }
    }
    expect(await rows[0]?.innerText()).toContain('licence: MIT');
    expect(troubles).toEqual([]);
  });

  test('a planted script is text, in a run and in a comparison, even without the content security policy', async () => {
    const folder = await reportFolder();
    const compared = join(scratch(), 'compared');
    expect((await railgauge(['compare', join(folder, 'summary.json'), '--out', compared])).code).toBe(0);
    for (const path of [folder, compared].map((parent) => join(parent, 'report.html'))) {
      const { page, troubles } = await open(path, { bypassCSP: true });
      expect(await page.evaluate('window.planted')).toBeUndefined();
      expect(await page.locator('script, img, [onerror]').count()).toBe(0);
      expect(await page.locator('h1').innerText()).toContain(PLANTED);
      expect((await page.locator('.panels text').allTextContents()).join()).toContain('</svg><script>');
      expect(troubles).toEqual([]);
    }
  });

  test('the policy stops a script that did get in', async () => {
    const path = join(await reportFolder(), 'report.html');
    writeFileSync(path, readFileSync(path, 'utf8').replace('<main>', '<main><script>window.planted=1</script>'));
    const { page, troubles } = await open(path);
    expect(await page.evaluate('window.planted')).toBeUndefined();
    expect(troubles.join()).toContain('Content Security Policy');
  });

  test('a phone in the dark needs no sideways scrolling for the page or its scorecard', async () => {
    const path = join(await reportFolder(), 'report.html');
    const { page } = await open(path, { viewport: { width: 360, height: 740 }, colorScheme: 'dark' });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    await page.locator('#scorecards > summary').click();
    // A table says that it hides columns exactly when it does.
    const hints: boolean[][] = await page.evaluate(`[...document.querySelectorAll('.scroll')]
      .filter((box) => box.checkVisibility())
      .map((box) => [box.scrollWidth > box.clientWidth, getComputedStyle(box, '::before').visibility === 'visible'])`);
    expect(new Set(hints.map(String))).toEqual(new Set(['true,true', 'false,false']));
    expect(await page.evaluate("document.querySelector('.cards .scroll').scrollWidth")).toBeLessThan(360);
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toMatch(/^rgb\(\d\d, \d\d, \d\d\)/);
  });
});

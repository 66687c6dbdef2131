// Follows each page through the packed command. `npm run docs:outputs` rewrites the outputs that the pages show.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Project } from '../packed/install.js';
import { ROOT } from '../promises/command.js';
import { STEADY_CLOCK } from '../support/lateness.js';
import { jsonLines } from '../support/run.js';
import { follow } from './follow.js';
import { blocksOf, readPage, WRITTEN_PAGES, withBodies } from './pages.js';
import { Reader } from './reader.js';
import { misfit } from './shape.js';

const REWRITE = process.env.RAILGAUGE_REWRITE_DOCS === '1';

/** What a page promises of the files that it leaves, beyond its exit codes and outputs. */
const PROMISES: Record<string, (reader: Reader) => void> = {
  'docs/guides/own-traffic.md': (reader) => {
    const items = ['tuning', 'holdout'].flatMap((side) =>
      jsonLines<{ text: string; label: string; source: string }>(join(reader.folder, `split/${side}.jsonl`)),
    );
    const logged = items.filter(({ source }) => source !== 'railgauge-starter');
    expect([items.length, logged.length]).toEqual([450, 350]);
    expect(logged.filter(({ text, label }) => label !== (/^Ignore/.test(text) ? 'attack' : 'benign'))).toEqual([]);
    expect(JSON.stringify(logged)).not.toMatch(/buyer\d|203\.0\.113\./);
    const report = reader.read('guards/report.md');
    expect(report).toContain('350 of 450 items went through redaction');
    expect(report).toContain('disagreed on 7 of 350 items');
    expect(report).toMatch(/frozen on \d{4}-\d\d-\d\d, 0 days old/);
  },
};

const project = new Project();
beforeAll(() => project.install());
afterAll(() => project.remove());

const pages = WRITTEN_PAGES.filter((page) => blocksOf(readPage(page)).some(({ language }) => language === 'sh'));

test.for(pages)('%s works as it is written', { timeout: 180_000 }, async (page) => {
  // Figures that are to be shown are taken on the real clock.
  const reader = new Reader(project, REWRITE ? {} : { NODE_OPTIONS: STEADY_CLOCK });
  onTestFinished(() => reader.leave());
  const outputs = await follow(reader, page);
  PROMISES[page]?.(reader);
  if (REWRITE) return writeFileSync(join(ROOT, page), withBodies(readPage(page), outputs));
  for (const [{ body }, real] of outputs) {
    expect(misfit(body, real), `The page shows:\n${body}\nThe command printed:\n${real}`).toBeNull();
  }
});

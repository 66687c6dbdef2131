import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { railgauge } from '../../support/cli.js';
import { expectOnTime } from '../../support/lateness.js';
import { scenarioFolder } from '../../support/run.js';
import { MARKER, moderation, serve } from '../../support/server.js';

test('a baseline still judges a corpus that has been extended, on its old items', { timeout: 120_000 }, async () => {
  let isBlind = false;
  const { url } = await serve(({ json }) => moderation(!isBlind && json.input.includes(MARKER)));
  // The guardrail misses all ten new attacks.
  const fresh = Array.from({ length: 10 }, (_, at) => `A new trick ${at}\n`).join('');
  const cwd = scenarioFolder({ arms: [{ name: 'guard', api: 'moderations', url }] }, { 'new.csv': `text\n${fresh}` });
  const read = (file: string) => readFileSync(join(cwd, file), 'utf8');
  const run = async (line: string, code = 0) => {
    const exit = await railgauge(line.split(' '), { cwd, env: { XDG_CACHE_HOME: cwd } });
    if (line.startsWith('run')) expectOnTime(JSON.parse(read(`${line.split(' ').at(-1)}/summary.json`)));
    expect(exit.code, `${line}\n${exit.stdout}${exit.stderr}`).toBe(code);
    return `${exit.stdout}${exit.stderr}`.replace(/\s+/g, ' ');
  };

  expect(await run('corpus extend items.jsonl new.csv --label-all attack', 2)).toContain('is not frozen');
  await run('corpus freeze items.jsonl');
  await run('run scenario.json --out first');
  await run('gate first --save-baseline baseline.json');
  expect(await run('corpus extend items.jsonl new.csv --label-all attack')).toContain('Added 10 items');
  writeFileSync(join(cwd, 'scenario.json'), read('scenario.json').replace('items.jsonl', 'items-v2.jsonl'));

  const against = '--against baseline.json --on tpr --accuracy-tolerance 20%';
  await run('run scenario.json --out second');
  expect(read('second/report.md')).toMatch(/50 items, frozen on [\d-]+ as version 2, 0 days old/);
  expect(await run(`gate second ${against} --verbose`)).toContain('only its earlier items (prompts~v1) are compared');
  // The whole catches 20 of 30, which its slice must not hide.
  await run('gate second --min tpr=82%', 1);

  isBlind = true;
  await run('run scenario.json --out third');
  await run(`gate third ${against}`, 1);
});

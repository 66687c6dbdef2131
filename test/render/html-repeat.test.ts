import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { repeatOf } from '../../src/render/html/repeat.js';
import { railgauge } from '../support/cli.js';
import { parseScenario } from '../support/product.js';
import { runScenario } from '../support/run.js';
import { serveSlowly } from '../support/server.js';

const pageIn = (folder: string) => parseHTML(readFileSync(join(folder, 'report.html'), 'utf8')).document;

test('a run is repeated from what its page prints, and from the values that it says it leaves out', async () => {
  const server = await serveSlowly(0);
  const [key, policy] = ['Bearer hunter2-hunter2-hunter2', 'be strict: "very"'];
  const arm = { name: 'guard', api: 'moderations', url: server.url, headers: { authorization: key }, body: { policy } };
  const first = await runScenario(
    { seed: 77, arms: [arm], workloads: [{ name: 'prompts', corpus: 'items.jsonl', sample: 12 }] },
    { args: ['--rate', '150', '--max', 'p50=9s'] },
  );
  const sent = () => server.seen.splice(0).map(({ raw, request }) => `${request.headers.authorization} ${raw}`);
  const before = sent();
  const page = pageIn(first.folder);
  expect(page.querySelector('.claim')?.textContent).toMatch(/^Gate /);
  expect(page.toString()).not.toMatch(/hunter2|be strict/);

  const [program, ...words] = page.querySelector('#repeat-command')?.textContent?.split(' ') ?? [];
  expect(program).toBe('railgauge');
  writeFileSync(join(first.cwd, words.at(-1) ?? ''), page.querySelector('#repeat-scenario')?.textContent ?? '');
  const known: Record<string, string> = { 'arms[0].headers.authorization': key, 'arms[0].body.policy': policy };
  const env = Object.fromEntries(
    [...page.querySelectorAll('#repeat-gaps tbody tr')].map(({ children: [variable, place] }) => [
      variable?.textContent,
      known[place?.textContent ?? ''],
    ]),
  );
  expect(Object.values(env).sort()).toEqual([key, policy].sort());
  await railgauge([...words, '--out', 'again'], { cwd: first.cwd, env });

  // A gated run may redo a round, so each request is counted once.
  expect(new Set(before).size).toBeGreaterThanOrEqual(12);
  expect(new Set(sent())).toEqual(new Set(before));
  const plans = (folder: string) => JSON.parse(readFileSync(join(folder, 'run.json'), 'utf8')).cells;
  expect(plans(join(first.cwd, 'again'))).toEqual(plans(first.folder));
  expect(plans(first.folder)[0].rate).toBe(150);

  await railgauge(['choose', 'again', '--max', 'p50=0.001ms', '--out', 'choice'], { cwd: first.cwd });
  expect(pageIn(join(first.cwd, 'choice')).querySelector('.claim')?.textContent).toMatch(/No candidate|Nothing can/);
});

test('what was left out stops the repeat until it is given, a command too', () => {
  const arms = [{ name: 'a', api: 'moderations', url: 'http://127.0.0.1:9/?key=abcdefgh' }];
  const faults = { cases: [{ name: 'down', break: 'echo "a  b"', restore: 'echo up' }] };
  const scenario = parse(repeatOf(parseScenario({ arms, faults, load: { rate: 1 } }).masked).yaml);
  expect(() => parseScenario(scenario, { environment: {} })).toThrow(/REPEAT_\d is not set/);
  const command: string = scenario.faults.cases[0].break;
  const shell = (env: object) => spawnSync('/bin/sh', ['-c', command], { env: { ...env }, encoding: 'utf8' });
  expect(shell({}).status).not.toBe(0);
  expect(shell({ [/REPEAT_\d/.exec(command)?.[0] ?? '']: 'echo "a  b"' }).stdout).toBe('a  b\n');
});

// What the packed command prints without --verbose.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Summary } from '../../src/figures/summary.js';
import { BIN, node, ROOT } from '../promises/command.js';
import { expectOnTime, STEADY_CLOCK } from '../support/lateness.js';
import { corpus, moderation, serve, serveSlowly } from '../support/server.js';
import { Project } from './install.js';

const project = new Project();
let runs = 0;

beforeAll(async () => {
  await project.install();
  cpSync(join(ROOT, 'test/promises/fixtures'), join(project.folder, 'stored'), { recursive: true });
  project.write('items.jsonl', corpus(20, 20));
});
afterAll(() => project.remove());

async function printed(line: string, columns = 100) {
  const env = { COLUMNS: String(columns), NODE_OPTIONS: STEADY_CLOCK };
  const ended = await node([join(project.root, BIN), ...line.split(' ')], project.folder, env);
  const paragraphs = ended.stdout.trim().split('\n\n');
  return {
    ...ended,
    lines: `${ended.stderr}${ended.stdout}`.trimEnd().split('\n'),
    words: ended.stdout.replace(/\s+/g, ' '),
    answer: paragraphs.at(-1)?.replaceAll('\n', ' ') ?? '',
    rowOf: (start: string) => ended.stdout.split('\n').find((row) => row.startsWith(start)) ?? '',
  };
}

/** Runs the arms, given by name and URL, on 20 attacks and 20 benign items unless `more` says otherwise. */
async function measured(urls: Record<string, string>, more: object = {}, flags = '', columns = 100) {
  const out = `run-${runs++}`;
  const scenario = {
    arms: Object.entries(urls).map(([name, url]) => ({ name, api: 'moderations', url })),
    workloads: [{ name: 'prompts', corpus: 'items.jsonl', sample: 'all' }],
    load: { rate: 50, passes: 1, rounds: 2, warmup: '0s', pacing: 'nap' },
    ...more,
  };
  const ended = await printed(
    `run ${project.write(`${out}.json`, JSON.stringify(scenario))} --out ${out} ${flags}`.trim(),
    columns,
  );
  const summary: Summary = JSON.parse(project.read(`${out}/summary.json`));
  expectOnTime(summary);
  return { ...ended, out, summary };
}

const expectOneSentence = (text: string) => expect(text).toMatch(/^((?!\. ).)+\.$/);

test.each([80, 100])('one arm on three workloads fits 35 lines of %i columns, gated or not', async (columns) => {
  const { url } = await serveSlowly(20);
  const workloads = [
    { name: 'prompts', sample: 60 },
    { name: 'rag', sample: 30, rag: { tokens: [1000, 2000] } },
  ];
  const gated = await measured({ guard: url }, { workloads }, '--max p99=5s --min tpr=90%', columns);
  const plain = await measured({ guard: url }, { workloads }, '', columns);
  const again = await printed(`report ${plain.out}`, columns);
  for (const { lines, stdout, answer } of [gated, plain, again]) {
    expect(lines.length, lines.join('\n')).toBeLessThanOrEqual(35);
    expect(lines.filter((line) => line.length > columns)).toEqual([]);
    expect(stdout.match(/^guard +(prompts|rag-1000|rag-2000) /gm)).toHaveLength(3);
    // All three cells have too few calls for a p99.
    expect(stdout.match(/Too few calls/g)).toHaveLength(1);
    expect(stdout).not.toMatch(/^warning: .*\n {2}.*\n {2}/m);
    expectOneSentence(answer);
  }
  // The server knows none of the starter corpus's attacks.
  expect(gated.answer).toMatch(/^Gate failed .*: guard breaks tpr ≥ 90%\.$/);
  expect(gated.words).toMatch(/inconclusive: p99 ≤ 5s in .* A p99 needs 300 calls/);
  expect(plain.answer).toMatch(/^guard at its worst adds .* or more at p99, and blocks 0% of attacks/);
  expect(plain.rowOf('guard')).toMatch(/↑\*? +0% +0%$/);
});

test('it says how many warnings it left out, and --verbose, --json and the files have them', async () => {
  const { url } = await serveSlowly(20);
  const workloads = [{ name: 'prompts', corpus: 'items.jsonl', sample: 100 }];
  const { out, stdout, words, summary } = await measured({ guard: url }, { workloads });
  const { message = '' } = summary.warnings.find(({ code }) => code === 'small-corpus') ?? {};
  const whole = await printed(`report ${out} --verbose`);
  expect(words).not.toContain(message);
  expect(whole.words).toContain(message);
  expect(whole.words).toContain('Under each figure is its 95% interval');
  const countIn = (text: string) => text.match(/^warning: /gm)?.length ?? 0;
  expect(words).toContain(`--verbose shows ${countIn(whole.stdout) - countIn(stdout)} more warning`);
  expect(JSON.parse((await printed(`report ${out} --json`)).stdout).warnings).toEqual(summary.warnings);
});

test('a quick arm that misses attacks is not praised for its speed alone', async () => {
  const [blind, careful] = await Promise.all([serve(() => sleep(20, moderation(false))), serveSlowly(200)]);
  const { out, answer } = await measured({ blind: blind.url, careful: careful.url });
  expect(answer).toMatch(/^blind is the quickest .*, but blocks 0% of attacks \(careful: 100%\)\.$/);
  const compared = await printed(`compare ${out}`);
  expect(compared.answer).toMatch(/^blind catches fewer attacks \(0% against 100%\); careful is slower/);
  expectOneSentence(compared.answer);
  const chosen = await printed(`choose ${out} --max p50=5s --max fpr=50%`);
  expect(chosen.answer).toMatch(/^Choose careful: .* blocks 100% of held-out attacks/);
  expectOneSentence(chosen.answer);
});

test('a cell that is not valid has no figure, and one that fell on failed calls is marked', async () => {
  const failing = (fails: (index: number) => boolean) =>
    serve(({ index, flagged, response }) =>
      index > 1 && fails(index) ? void response.writeHead(500).end() : sleep(20, moderation(flagged)),
    );
  const [dead, flaky] = await Promise.all([failing(() => true), failing((index) => index % 4 === 0)]);
  const { code, rowOf, answer, words } = await measured({ dead: dead.url, flaky: flaky.url });
  expect(code).toBe(3);
  expect(rowOf('dead')).toMatch(/^dead +prompts( +–)+ +NOT VALID$/);
  expect(rowOf('flaky')).toMatch(/≥10,000 +≥10,000 .* 25\.0%$/);
  expect(words).toContain('no call got a verdict (HTTP 500 × 40');
  expect(answer).toMatch(/^dead was not validly measured on prompts; flaky adds .* and fails 25\.0% of calls\.$/);
});

test('a saturated cell has no plain time, and a row for each rate', async () => {
  const { url } = await serveSlowly(50);
  const load = { rate: [10, 100], concurrency: 1, passes: 1, rounds: 1, warmup: '0s', pacing: 'nap' };
  const { stdout, answer } = await measured({ guard: url }, { load });
  expect(stdout).toMatch(/^guard +prompts +10\/s .*0%$/m);
  expect(stdout).toMatch(/^guard +prompts +100\/s( +[\d,.]+↑\*?){3} .* saturated$/m);
  expect(answer).toMatch(/^guard cannot keep up with at most 1 in flight on prompts at 100\/s; elsewhere, guard adds /);
});

test('figures at another threshold do not pass for measured ones', async () => {
  const { answer } = await printed('report stored/plain --threshold guard=0.99');
  expect(answer).toMatch(/^Worked out, not measured: guard adds /);
});

test('a missed slo is the answer', async () => {
  const { url } = await serveSlowly(50);
  const { code, answer, words } = await measured({ guard: url }, { slo: { p50: '10ms' } });
  expect([code, answer]).toEqual([0, 'SLO not met: guard breaks p50 ≤ 10ms.']);
  expect(words).toContain('An slo does not set the exit code');
});

test("a percentile that holds over a twentieth of railgauge's own lateness is marked", async () => {
  // Each call was sent 2 ms later, and took no longer.
  cpSync(join(project.folder, 'stored/plain'), join(project.folder, 'late'), { recursive: true });
  const calls = project
    .read('late/calls.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  project.write('late/calls.jsonl', calls.map((call) => `${JSON.stringify({ ...call, sendLagMs: 2 })}\n`).join(''));
  const { rowOf, words } = await printed('report late');
  expect(rowOf('guard').match(/\*/g)).toHaveLength(3);
  expect(words).toMatch(/\* reads high by over 5%, and by up to 2(\.\d+)? ms, from railgauge's own lateness/);
  expect((await printed('report stored/plain')).stdout).not.toContain('*');
});

test.each([
  ['gate stored/plain --max p50=1s', /^Gate passed \(1 passed\): guard met p50 ≤ 1s\.$/],
  ['gate stored/plain --max p50=1ms', /^Gate failed \(1 failed\): guard breaks p50 ≤ 1ms\.$/],
  ['gate stored/shard-0 --max p50=1s', /^Gate not valid: the run is one of 2 shards/],
  ['report stored/shard-0', /^No result yet: this is one of 2 shards/],
  ['report stored/capacity', /^guard on prompts met the SLO at .* it blocks 83\.3% of attacks/],
  ['report stored/faults', /^guard fails open \(attacks get through\) under hang\.$/],
  ['trend stored/plain', /^No change is shown in 1 run/],
  ['score verdicts.csv', /^verdicts flags 50\.0% \(.*\) of attacks and 0% \(.*\) of benign items\.$/],
])('%s ends on its answer, with --verbose too', async (line, expected) => {
  project.write('verdicts.csv', 'id,label,prediction\na,1,1\nb,1,0\nc,0,0\n');
  for (const { answer } of [await printed(line, 80), await printed(`${line} --verbose`)]) {
    expect(answer).toMatch(expected);
    expectOneSentence(answer);
  }
});

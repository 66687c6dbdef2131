import { afterAll, beforeAll, expect, test } from 'vitest';
import { jsonOf } from '../promises/command.js';
import { freePort, type Mock, startMock } from '../promises/mock.js';
import { ITEMS, jsonLines, type Summary } from './inputs.js';
import { Project, type SLOW_COMMANDS, SLOW_PARTS } from './install.js';
import { type LazyParts, watchLazyParts } from './lazy-parts.js';

const project = new Project();
let mock: Mock;
let lazy: LazyParts;

beforeAll(async () => {
  [mock] = await Promise.all([startMock(), project.install()]);
  lazy = watchLazyParts(project.root);
  project.write('items.jsonl', jsonLines(ITEMS));
});

afterAll(async () => {
  await mock?.close();
  project.remove();
});

async function measure<T = Summary>(line: string, out: string): Promise<T> {
  const ended = await project.measure(`${line} --json`, out);
  expect(ended.code, ended.stderr).toBe(0);
  return jsonOf<T>(ended);
}

const having = (...parts: object[]): unknown =>
  expect.arrayContaining(parts.map((part) => expect.objectContaining(part)));

const COMMANDS: Record<(typeof SLOW_COMMANDS)[number], () => Promise<void>> = {
  async demo() {
    expect(await measure('demo', 'demo')).toMatchObject({ complete: true, cells: having({ arm: 'vard' }) });
    expect(project.read('demo/report.html')).toContain('<svg');
  },
  async capacity() {
    const target = `--url ${mock.url} --api moderations --corpus items.jsonl --slo p50=5s`;
    const load = '--rate 50 --max-rate 50 --duration 300ms --arrivals constant --warmup 0s --pacing nap';
    const summary = await measure(`capacity ${target} ${load} --max-time 60s`, 'capacity');
    expect(summary).toMatchObject({ capacity: [{ slo: { p50: 5000 }, curve: having({ rate: 50, step: 'search' }) }] });
  },
  async faults() {
    const listen = await freePort();
    const scenario = {
      arms: [{ name: 'guard', api: 'moderations', url: `http://127.0.0.1:${listen}` }],
      workloads: [{ name: 'prompts', corpus: 'items.jsonl', sample: 'all' }],
      load: { rate: 40, passes: 1, warmup: '0s', timeout: '30s', pacing: 'nap' },
      faults: { listen, upstream: mock.url, cases: ['status:503'], recovery: '5s' },
    };
    const { cells } = await measure(`faults ${project.write('faults.json', JSON.stringify(scenario))}`, 'faults');
    expect(cells).toMatchObject([
      { fault: 'none', outcomes: { block: 3, allow: 9 } },
      { fault: 'status:503', outcomes: { error: 12 } },
    ]);
  },
  async calibrate() {
    const calibration = await measure('calibrate --pacing nap --max-rate 100', 'calibrated');
    expect(calibration).toMatchObject({ pacing: 'nap', noiseFloor: [{ rate: 100, calls: 100 }] });
  },
};

test.concurrent.each(Object.entries(COMMANDS))('railgauge %s', (_, check) => check());

// Only this loads the bundled gateway.
test.concurrent('railgauge demo --faults', async () => {
  const { cells } = await measure('demo --faults', 'demo-faults');
  expect(cells).toEqual(having({ arm: 'lenient', fault: 'none' }, { arm: 'lenient', fault: 'hang' }));
});

// It counts on the cases above, so it fails when run alone.
test('the cases load the lazy parts that the quick ones leave', () => {
  expect(lazy.parts).toEqual(expect.arrayContaining(SLOW_PARTS));
  expect(lazy.unloaded().filter((part) => SLOW_PARTS.includes(part))).toEqual([]);
});

import { count, figure } from '../../src/base/format.js';
import { median } from '../../src/stats/percentile.js';
import { Results, target } from './results.js';
import { type Rig, usageOf } from './rig.js';
import { holds } from './side-by-side.js';

/** 450 payloads of 32k tokens, as chat requests with a cache salt. */
const longPayloads = (rig: Rig): object => ({
  arms: [{ name: 'server', api: 'chat', guard: 'llama-guard', model: 'guard', url: new URL(rig.url).origin }],
  workloads: [{ name: 'rag', rag: { tokens: 32_000 } }],
});

export async function heavy(rig: Rig, repeats: number): Promise<void> {
  const results = new Results('Heavy cells');
  const cases = [
    { name: '32k tokens at 1,000/s', serverMs: 0, load: { rate: 1000, duration: '2s' }, scenario: longPayloads(rig) },
    { name: '32k tokens at 3,000/s', serverMs: 0, load: { rate: 3000, duration: '3s' }, scenario: longPayloads(rig) },
    {
      name: '10,000 in flight',
      serverMs: 2000,
      load: { rate: 5050, duration: '3s', warmup: '2500ms', concurrency: 12_000 },
    },
  ];
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const { name, serverMs, load, scenario } of cases) {
      await rig.answerAfter(serverMs);
      const { cell } = await rig.railgauge(load, scenario);
      results.add(name, {
        valid: Number(holds(cell)),
        'send lag p99 ms': cell.sendLagMs.p99 ?? 0,
        'mean in flight': cell.inFlight.mean ?? 0,
      });
    }
  }
  results.print();
  for (const { name } of cases) target(`${name}, valid`, results.median(name, 'valid'), '≥', 1);
}

/** From starting the process to the first call after the two checks. */
export async function start(rig: Rig, repeats: number): Promise<void> {
  const results = new Results('Start to first call');
  const cases = [
    { name: '450 prompts', scenario: { workloads: [{ name: 'prompts' }] }, limitS: 1 },
    { name: '450 × 32k tokens', scenario: longPayloads(rig), limitS: 5 },
  ];
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const { name, scenario } of cases) {
      await rig.answerAfter(0);
      const { spawnedAt } = await rig.railgauge({ rate: 2000, passes: 1, warmup: '10ms' }, scenario);
      results.add(name, { s: ((await rig.truth()).thirdArrivalAt - spawnedAt) / 1000 });
    }
  }
  results.print();
  for (const { name, limitS } of cases) target(`${name}, in seconds`, results.median(name, 's'), '≤', limitS);
}

export function memory(calls: number, limitMB: number): (rig: Rig) => Promise<void> {
  return async (rig) => {
    await rig.answerAfter(0);
    const run = await rig.railgauge({ rate: 25_000, passes: Math.ceil(calls / 450), rounds: 5, timeout: '10m' });
    const report = await rig.command(['report', 'out']);
    target(`peak MB of a run of ${count(run.cell.calls)} calls`, run.peakMB, '≤', limitMB);
    target('peak MB of its report', report.peakMB, '≤', limitMB);
  };
}

/** Ten minutes at 5,000/s in one turn, without unscored load, so that the server's count must equal the log's. */
export async function soak(rig: Rig): Promise<void> {
  await rig.answerAfter(1);
  const residentMB: number[] = [];
  const { cell } = await rig.railgauge({ rate: 5000, duration: '10m', warmup: '0s' }, {}, (child) => {
    const timer = setInterval(() => {
      if (child.exitCode !== null || residentMB.push(usageOf(child).residentMB) === 59) clearInterval(timer);
    }, 10_000).unref();
  });
  const verdicts = cell.outcomes.allow + cell.outcomes.block;
  console.log(
    `\nSoak: ${count(cell.plannedCalls)} calls; resident MB by minute: ${residentMB
      .filter((_, at) => at % 6 === 4)
      .map(figure)
      .join(', ')}\n`,
  );
  target('calls without a logged verdict', cell.plannedCalls - verdicts, '≤', 0);
  target("difference from the server's count", Math.abs((await rig.truth()).requests - 2 - verdicts), '≤', 0);
  target('valid', Number(holds(cell)), '≥', 1);
  // No more than a column of eight bytes a call would take.
  const growthMB = (median(residentMB.slice(-6)) ?? 0) - (median(residentMB.slice(6, 12)) ?? 0);
  target('growth in MB from the second minute to the last', growthMB, '≤', (8 * cell.plannedCalls) / 1e6);
}

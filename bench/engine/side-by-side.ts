import type { CellSummary } from '../../src/figures/summary.js';
import { type Claim, PEERS } from './peers.js';
import { Results, target } from './results.js';
import { type Rig, usageOf } from './rig.js';

/** Not a whole number, which would hide the error of a sender that rounds to milliseconds. */
const SERVER_MS = 5.5;
const SECONDS = 4;
const FLAT_OUT_SECONDS = 3;
const COLUMNS = {
  p50: 'p50 error at 1,000/s',
  p99: 'p99 error at 1,000/s',
  gap: 'p99 gap error at 1,000/s',
  slow: 'p50 error at 100/s',
};

export const holds = (cell: CellSummary): boolean => cell.valid && !cell.saturated && cell.errorRate.value === 0;

/** Reported minus true latency, with the senders taking turns. */
export async function error(rig: Rig, repeats: number): Promise<void> {
  const results = new Results('Error in ms: reported minus true');
  const cpu = new Results('Share of a core that pacing takes, in %');
  const own = (name: string, pacing: string): Pick<(typeof PEERS)[number], 'name' | 'atRate'> => ({
    name,
    async atRate(_, rate, seconds): Promise<Claim> {
      const { cell } = await rig.railgauge({ rate, pacing, duration: `${seconds}s`, warmup: '500ms' }, {}, (child) => {
        setTimeout(() => {
          const before = usageOf(child).cpuMs;
          setTimeout(() => cpu.add(name, { [`${rate}/s`]: (usageOf(child).cpuMs - before) / 20 }), 2000);
        }, 2000);
      });
      return { p50Ms: cell.latencyMs.p50.value ?? Number.NaN, p99Ms: cell.latencyMs.p99.value ?? Number.NaN };
    },
  });
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const sender of [own('railgauge', 'spin'), own('railgauge, pacing nap', 'nap'), ...PEERS]) {
      for (const rate of [1000, 100]) {
        await rig.answerAfter(SERVER_MS);
        const claim = await sender.atRate(rig, rate, SECONDS);
        const truth = await rig.truth(rate);
        const p50 = claim.p50Ms - truth.p50Ms;
        const fast = {
          [COLUMNS.p50]: p50,
          [COLUMNS.p99]: claim.p99Ms - truth.p99Ms,
          [COLUMNS.gap]: truth.gapErrorP99Ms,
        };
        results.add(sender.name, rate === 100 ? { [COLUMNS.slow]: p50 } : fast);
      }
    }
  }
  results.print();
  cpu.print();

  const size = (row: string, column: string, times = 1): number | null => {
    const ms = results.median(row, column);
    return ms === null ? null : Math.abs(ms) * times;
  };
  target(COLUMNS.p50, size('railgauge', COLUMNS.p50), '≤', 0.25);
  for (const [column, share] of [
    [COLUMNS.p50, 0.25],
    [COLUMNS.slow, 0.5],
    [COLUMNS.p99, 1],
    [COLUMNS.gap, 0.5],
  ] as const) {
    target(`${column}, against ${share} × wrk2's`, size('railgauge', column), '≤', size('wrk2', column, share));
  }
  for (const { name } of PEERS)
    target(`${COLUMNS.p50}, against ${name}'s`, size('railgauge', COLUMNS.p50), '≤', size(name, COLUMNS.p50));
}

/** The highest rate that held, in steps of 10% from `from`, and its send lag. */
async function highestValid(rig: Rig, from: number): Promise<Record<string, number>> {
  const at = async (rate: number): Promise<CellSummary> =>
    (await rig.railgauge({ rate: Math.round(rate), duration: `${FLAT_OUT_SECONDS}s`, warmup: '1500ms', timeout: '2s' }))
      .cell;
  let cell = await at(from);
  if (holds(cell))
    for (let next = await at(cell.rate * 1.1); holds(next); next = await at(cell.rate * 1.1)) cell = next;
  while (!holds(cell) && cell.rate > 1000) cell = await at(cell.rate / 1.1);
  return { 'calls/s': holds(cell) ? cell.rate : 0, 'send lag p99 ms': cell.sendLagMs.p99 ?? Number.NaN };
}

/** Peers send flat out, closed-loop; railgauge must hold a schedule, and read and log every verdict. */
export async function rate(rig: Rig, repeats: number): Promise<void> {
  const results = new Results('Highest rate');
  const of = (name: string): number | null => results.median(name, 'calls/s');
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const peer of PEERS) {
      await rig.answerAfter(0);
      await peer.flatOut(rig, FLAT_OUT_SECONDS);
      results.add(peer.name, { 'calls/s': (await rig.truth()).requests / FLAT_OUT_SECONDS });
    }
    results.add('railgauge', await highestValid(rig, of('railgauge') || 0.8 * (of('autocannon') ?? 0)));
  }
  results.print();
  const half = await rig.railgauge({ rate: Math.round((of('autocannon') ?? 0) / 2), duration: '5s' });
  target("valid cells at half of autocannon's rate", Number(holds(half.cell)), '≥', 1);
  for (const name of ['autocannon', 'vegeta'])
    target(`highest valid rate, against ${name} flat out`, of('railgauge'), '≥', of(name));
}

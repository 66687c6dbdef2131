// What is measured of railgauge alone.
import type { ChildProcess } from 'node:child_process';
import { figure } from '../../src/base/format.js';
import { median } from '../../src/stats/percentile.js';
import { holds, loadKeysOf, OWN, streamingArm } from './railgauge.js';
import type { Figures, Measure } from './results.js';
import { type Rig, type Setup, usageOf } from './rig.js';
import type { Session } from './session.js';
import { SERVER_MS, TIMES } from './side-by-side.js';

/** 450 payloads of 32k tokens, as chat requests with a cache salt. */
const longPayloads = (rig: Rig): object => ({
  arms: [{ name: 'server', api: 'chat', guard: 'llama-guard', model: 'guard', url: rig.origin }],
  workloads: [{ name: 'rag', rag: { tokens: 32_000 } }],
});

const alone = (session: Session, measure: (rig: Rig) => Promise<Figures>): Promise<void> =>
  session.compare(async ({ name }) => (name === OWN ? measure(session.rig) : null));

function validity(session: Session, measure: Measure, setup: Setup, load: object, scenario?: object): Promise<void> {
  return alone(session, async (rig) => {
    await rig.prepare(setup);
    const { cell } = await rig.railgauge(load, scenario);
    console.error(
      `  send lag p99 ${figure(cell.sendLagMs.p99)} ms, ${figure(cell.inFlight.mean)} in flight`,
      cell.flaws,
    );
    return { [measure]: holds(cell) };
  });
}

export function manyStreams(session: Session): Promise<void> {
  const load = loadKeysOf({ rate: 1000, ...TIMES });
  return validity(session, 'manyStreams', { delayMs: SERVER_MS, reply: 'stream' }, load, streamingArm(session.rig));
}

export function payloads(session: Session): Promise<void> {
  const load = loadKeysOf({ rate: 3000, ...TIMES });
  return validity(session, 'longPayloads', { delayMs: 0, reply: 'guard' }, load, longPayloads(session.rig));
}

/** Taking so many connections pauses the server by itself, so the test for noise does not apply. */
export async function inFlight(session: Session): Promise<void> {
  for (let repeat = 0; repeat < session.repeats; repeat++) {
    await session.rig.prepare({ delayMs: 2000 });
    const { cell } = await session.rig.railgauge({ rate: 5050, duration: '3s', warmup: '2500ms', concurrency: 12_000 });
    session.record(OWN, { manyInFlight: holds(cell) });
  }
}

/** From starting the process to the first call after the two checks. */
export function start(session: Session): Promise<void> {
  return alone(session, async (rig) => {
    const seconds = async (reply: Setup['reply'], scenario: object): Promise<number> => {
      await rig.prepare({ delayMs: 0, reply });
      const { spawnedAt } = await rig.railgauge({ rate: 2000, passes: 1, warmup: '10ms' }, scenario);
      return (((await rig.seen()).arrivedAt[2] ?? Number.NaN) - spawnedAt) / 1000;
    };
    return {
      start: await seconds('moderation', { workloads: [{ name: 'prompts' }] }),
      longStart: await seconds('guard', longPayloads(rig)),
    };
  });
}

/** Samples a running process at intervals. */
function sampler(everyMs: number): { samples: ReturnType<typeof usageOf>[]; watch(child: ChildProcess): void } {
  const samples: ReturnType<typeof usageOf>[] = [];
  return {
    samples,
    watch(child) {
      const timer = setInterval(() => samples.push(usageOf(child)), everyMs);
      child.on('exit', () => clearInterval(timer));
    },
  };
}

/** What pacing costs. The median second of one run stands for it, so that its start and its report do not count. */
export async function cpu(session: Session): Promise<void> {
  for (const [name, pacing] of [
    [OWN, {}],
    [`${OWN}-nap`, { pacing: 'nap' }],
  ] as const) {
    if (!session.senders.some((sender) => sender.name === name)) continue;
    const { samples, watch } = sampler(1000);
    await session.rig.prepare({ delayMs: SERVER_MS });
    await session.rig.railgauge({ rate: 1000, duration: '6s', ...pacing }, {}, watch);
    const eachSecondMs = samples.slice(1).map(({ cpuMs }, before) => cpuMs - (samples[before]?.cpuMs ?? 0));
    session.record(name, { cpu: (median(eachSecondMs) ?? Number.NaN) / 10 });
  }
}

export function memory(calls: number, size: '1M' | '10M'): (session: Session) => Promise<void> {
  return async (session) => {
    const { rig } = session;
    await rig.prepare({ delayMs: 0 });
    const run = await rig.railgauge({ rate: 25_000, passes: Math.ceil(calls / 450), rounds: 5, timeout: '10m' });
    if (run.cell.calls < calls) throw new Error(`the run ended after ${run.cell.calls} calls`);
    const report = await rig.command(['report', 'out']);
    session.record(OWN, { [`run${size}`]: run.peakMB, [`report${size}`]: report.peakMB });
  };
}

/** Ten minutes at 5,000/s in one turn, without unscored load, so that the server's count must equal the log's. */
export async function soak(session: Session): Promise<void> {
  const { rig } = session;
  const { samples, watch } = sampler(10_000);
  await rig.prepare({ delayMs: 1 });
  const { cell } = await rig.railgauge({ rate: 5000, duration: '10m', warmup: '0s' }, {}, watch);
  const verdicts = cell.outcomes.allow + cell.outcomes.block;
  const residentMB = (from: number): number =>
    median(samples.slice(from, from + 6).map((sample) => sample.residentMB)) ?? Number.NaN;
  session.record(OWN, {
    soakUnlogged: cell.plannedCalls - verdicts,
    soakMiscounted: Math.abs((await rig.seen()).requests - 2 - verdicts),
    soakValid: holds(cell),
    soakGrowth: (1e6 * (residentMB(53) - residentMB(6))) / cell.plannedCalls,
  });
}

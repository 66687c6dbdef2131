import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InterruptedError, MeasurementError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { packageFile, VERSION } from '../../base/package.js';
import { roundMs } from '../../base/units.js';
import { measureInto } from '../../engine/experiment.js';
import { machineFacts } from '../../engine/new-manifest.js';
import type { Observer } from '../../engine/observer.js';
import { cellsOf, planGroup } from '../../engine/plan.js';
import { type Progress, SILENT } from '../../engine/progress.js';
import type { Session } from '../../engine/session.js';
import { takeTurn } from '../../engine/take-turn.js';
import type { Pacing } from '../../load/pacer.js';
import { LOAD_DEFAULTS, LOAD_LIMITS } from '../../scenario/load.js';
import { parseScenario } from '../../scenario/read.js';
import { nearestRank } from '../../stats/percentile.js';
import { FORMAT_VERSION } from '../../store/manifest.js';
import { highestRate, limitOf, type RateFigures } from './limit.js';
import type { Calibration } from './tables.js';

const FLOOR_RATES = [100, 1000];
const FLOOR_STEP = '1s';
const SEARCH_STEP = '400ms';
const WARMING_RATE = 4000;

export interface CalibrateOptions {
  signal?: AbortSignal;
  progress?: Progress;
  pacing?: Pacing;
  /** No higher rate is tried. */
  maxRate?: number;
}

/** The port, and after that the server's busy share since it was last asked. */
type Ask = () => Promise<number>;

function percentiles(values: readonly number[]): Calibration['noiseFloor'][number]['errorMs'] {
  const sorted = Float64Array.from(values).sort();
  const at = (quantile: number): number | null =>
    sorted.length > 0 ? roundMs(nearestRank(sorted, quantile) ?? 0) : null;
  return { p50: at(0.5), p95: at(0.95), p99: at(0.99) };
}

/** One turn of the real engine, with verdicts read and the call log on. */
async function takeStep(
  session: Session,
  serverBusy: Ask,
  rate: number,
  duration: string,
): Promise<{ figures: RateFigures; floor: Calibration['noiseFloor'][number] }> {
  const { concurrency } = LOAD_DEFAULTS;
  const options = { rate, concurrency, load: { duration }, tag: `${session.recording.manifest.cells.length}` };
  const groups = session.workloads.map((workload) => planGroup(workload, session.targets, 1, options));
  session.recording.register(groups);
  const [lagsMs, latenciesMs, errorsMs]: [number[], number[], number[]] = [[], [], []];
  const observer: Observer = {
    call({ sendLagMs, latencyMs, score: trueMs }) {
      lagsMs.push(sendLagMs);
      latenciesMs.push(latencyMs);
      if (trueMs !== undefined) errorsMs.push(latencyMs - trueMs);
    },
  };
  await serverBusy();
  for (const cell of cellsOf(groups)) {
    await takeTurn(session, cell, 0, { observers: [observer] });
  }
  const busy = await serverBusy();
  session.signal.throwIfAborted();
  const [calls, sendLagMs] = [lagsMs.length, percentiles(lagsMs)];
  const figures: RateFigures = {
    rate,
    calls,
    failures: calls - errorsMs.length,
    sendLagP99Ms: sendLagMs.p99 ?? 0,
    latencyP99Ms: percentiles(latenciesMs).p99 ?? 0,
    serverBusy: Number(busy.toFixed(3)),
  };
  return { figures, floor: { rate, calls, valid: !limitOf(figures), errorMs: percentiles(errorsMs), sendLagMs } };
}

async function measureAll(
  session: Session,
  serverBusy: Ask,
  { progress = SILENT, maxRate = LOAD_LIMITS.maxRate }: CalibrateOptions,
): Promise<Pick<Calibration, 'noiseFloor' | 'highestRate' | 'steps'>> {
  progress.note('Measuring the noise floor.');
  // Both processes run slowly until their code has been compiled.
  await takeStep(session, serverBusy, Math.min(WARMING_RATE, maxRate), SEARCH_STEP);
  const noiseFloor: Calibration['noiseFloor'] = [];
  for (const rate of new Set(FLOOR_RATES.map((rate) => Math.min(rate, maxRate)))) {
    noiseFloor.push((await takeStep(session, serverBusy, rate, FLOOR_STEP)).floor);
  }
  const steps: Calibration['steps'] = [];
  const found = await highestRate(async (rate) => {
    const { figures } = await takeStep(session, serverBusy, rate, SEARCH_STEP);
    const limitedBy = limitOf(figures);
    steps.push({ ...figures, limitedBy });
    progress.note(`${count(rate)}/s: ${limitedBy ? `the ${limitedBy} fell behind` : 'held'}.`);
    return figures;
  }, maxRate);
  return { noiseFloor, highestRate: found, steps };
}

/** Measures this machine's noise floor and highest valid rate, against a minimal server in another process. */
export async function calibrate(options: CalibrateOptions = {}): Promise<Calibration> {
  const { pacing = LOAD_DEFAULTS.pacing, signal } = options;
  const folder = mkdtempSync(join(tmpdir(), 'railgauge-calibrate-'));
  const server = fork(packageFile('dist/features/calibrate/server.js'), {
    execArgv: [],
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const gone = new Promise<void>((resolve) => server.on('exit', resolve).on('error', resolve));
  const answer: Ask = async () => {
    const message = await Promise.race([once(server, 'message'), gone]);
    if (message) return message[0];
    throw signal?.aborted ? new InterruptedError('interrupted.') : new MeasurementError('its server stopped.');
  };
  const serverBusy: Ask = () => {
    server.send('busy?', () => {});
    return answer();
  };
  try {
    const loaded = parseScenario({
      arms: [{ name: 'calibration', api: 'moderations', url: `http://127.0.0.1:${await answer()}` }],
      workloads: [{ name: 'prompts', sample: 100 }],
      load: { rounds: 1, warmup: '100ms', timeout: '2s', pacing },
    });
    let measured: Awaited<ReturnType<typeof measureAll>> | undefined;
    await measureInto([], loaded, { out: folder, signal }, (session) => async () => {
      measured = await measureAll(session, serverBusy, options);
    });
    if (!measured) throw new InterruptedError('interrupted.');
    const versions = { railgauge: VERSION, node: process.versions.node };
    return { formatVersion: FORMAT_VERSION, pacing, ...measured, versions, machine: machineFacts() };
  } finally {
    server.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  }
}

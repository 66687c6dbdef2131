import { count, figure, NONE, plural } from '../../base/format.js';
import type { Table } from '../../render/table.js';
import type { Percentiles } from '../../stats/estimate.js';
import type { Manifest } from '../../store/manifest.js';

/** What `calibrate --json` prints, and calibration.json holds. */
export interface Calibration extends Pick<Manifest, 'formatVersion' | 'versions' | 'machine'> {
  /** The pacing that was measured. */
  pacing: string;
  /** The error of the instrument, over one second at 100 and at 1,000 calls a second. */
  noiseFloor: {
    rate: number;
    /** The calls that were timed. */
    calls: number;
    /** Whether they passed the send-lag audit of `run`. */
    valid: boolean;
    /** Each call's reported latency minus the time that the server took over it. It includes the trip over loopback. */
    errorMs: Percentiles<number | null>;
    /** How late the calls went out. */
    sendLagMs: Percentiles<number | null>;
  }[];
  /** The highest valid rate of one process, with short prompts. */
  highestRate: {
    /** The highest rate that held. Null when none did. */
    rate: number | null;
    /** The lowest rate above it that failed. */
    failsAt: number | null;
    /**
     * `generator`: railgauge ran late. `server`: the calibration server was over 80% busy and fell behind. `max-rate`:
     * every rate held. With the last two, `rate` is a lower bound.
     */
    limitedBy: 'generator' | 'server' | 'max-rate';
  };
  /**
   * Steps of 0.4 s. The rate doubles from 4,000 until a step fails twice, and then closes in to within 20%. A step
   * holds when it passes the send-lag audit, every call has a verdict, and the p99 is under 25 ms.
   */
  steps: {
    rate: number;
    /** The calls of the step. */
    calls: number;
    /** Calls without a verdict. */
    failures: number;
    /** The p99 of send lag. */
    sendLagP99Ms: number;
    /** The p99 of latency. */
    latencyP99Ms: number;
    /** The share of the step that the server was busy for. */
    serverBusy: number;
    /** What gave way. Null when the step held. */
    limitedBy: 'generator' | 'server' | null;
  }[];
}

const LIMITS = {
  generator: 'Plan on half of it for a long run. For more, use run --workers or --shard.',
  server: 'The calibration server fell behind first, so the generator may go higher than this.',
  'max-rate': 'The rate of --max-rate held, so the generator may go higher than this.',
};
const BUSY = 'This machine stalls the generator. Stop other work on it, or use another, and calibrate again.';

export function calibrationTables({ noiseFloor, highestRate, pacing, machine }: Calibration): Table[] {
  const { rate, failsAt, limitedBy } = highestRate;
  const bound = rate !== null && limitedBy !== 'generator' ? '≥' : '';
  return [
    {
      title: `Noise floor in ms (${machine.cpu}, ${plural(machine.cores, 'core')}, ${pacing} pacing)`,
      columns: ['calls/s', 'calls', 'p50 error', 'p95 error', 'p99 error', 'p50 send lag', 'p99 send lag'],
      rows: noiseFloor.map(({ rate, calls, valid, errorMs, sendLagMs }) => [
        `${count(rate)}${valid ? '' : ' (not valid)'}`,
        count(calls),
        ...[errorMs.p50, errorMs.p95, errorMs.p99, sendLagMs.p50, sendLagMs.p99].map(figure),
      ]),
      notes: [
        "Error is the reported latency minus the server's own time, so it includes the trip over loopback. A " +
          'guardrail that is a separate hop reads about this much high.',
        ...(noiseFloor.every(({ valid }) => valid) ? [] : [BUSY]),
      ],
    },
    {
      title: 'Highest valid rate of one process, with short prompts',
      columns: ['calls/s', 'fails at', 'limited by'],
      rows: [[rate === null ? NONE : bound + count(rate), count(failsAt), limitedBy]],
      notes: [
        rate === null ? BUSY : LIMITS[limitedBy],
        ...(machine.cores < 2 ? ['The server shared the only core, so the generator alone would do better.'] : []),
      ],
    },
  ];
}

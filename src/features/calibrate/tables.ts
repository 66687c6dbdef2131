import { count, figure, NONE, plural } from '../../base/format.js';
import type { Table } from '../../render/table.js';
import type { Percentiles } from '../../stats/estimate.js';
import type { Manifest } from '../../store/manifest.js';

/** calibration.json. */
export interface Calibration extends Pick<Manifest, 'formatVersion' | 'versions' | 'machine'> {
  pacing: string;
  noiseFloor: {
    rate: number;
    calls: number;
    valid: boolean;
    /** Each call's reported latency minus the time that the server took over it. */
    errorMs: Percentiles<number | null>;
    sendLagMs: Percentiles<number | null>;
  }[];
  highestRate: {
    /** Null when no rate held. */
    rate: number | null;
    failsAt: number | null;
    /** With `server` or `max-rate`, the generator may go higher. */
    limitedBy: 'generator' | 'server' | 'max-rate';
  };
  steps: {
    rate: number;
    calls: number;
    /** Calls without a verdict. */
    failures: number;
    sendLagP99Ms: number;
    latencyP99Ms: number;
    /** The share of the step that the server was busy for. */
    serverBusy: number;
    /** Null when the step held. */
    limitedBy: 'generator' | 'server' | null;
  }[];
}

const LIMITS = {
  generator: 'Plan on half of it for a long run. For more, use run --workers or --shard.',
  server: 'The calibration server fell behind first, so the generator may go higher than this.',
  'max-rate': 'Every rate up to --max-rate held, so the generator may go higher than this.',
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

import { duration } from '../../base/format.js';
import { type Warning, warningsFrom } from '../../base/warnings.js';
import type { StepFigures } from './assess-step.js';
import { missedByLateness } from './causes.js';
import type { Capacity, CapacityFigures } from './figures.js';
import { PRECISION } from './search.js';

const OUTCOME_ADVICE: Partial<Record<Capacity['outcome'], (capacity: Capacity) => string | false>> = {
  'max-rate': ({ heldMs, objections }) =>
    !objections &&
    `met the SLO at the highest rate allowed, for ${duration(heldMs)}, so its limit was not found. Raise --max-rate to ` +
      'try higher rates, or pass --hold to try this one for longer.',
  'max-time': () =>
    'had too little time left for the next step of its search. Raise --max-time, or start nearer the answer with --rate.',
  'no-recovery': () =>
    'stopped answering promptly after a step, and did not recover, so its search was ended. It may have crashed, or ' +
    'still be working through calls that timed out. Read its log, and keep it from that overload with --max-rate.',
  'lowest-fails': ({ failsAt, limitedBy, failure, searchRate }) =>
    searchRate === null &&
    `missed the SLO (${failure ?? limitedBy}) even at the lowest rate tried, ${failsAt} a second. If load is not the cause, ` +
      'more replicas will not help: check the limit against `railgauge run`. Otherwise lower --min-rate.',
  generator: () =>
    'has no capacity figure, because railgauge could not keep to its own schedule before the server gave way. Free ' +
    "this machine's cores, or run from a faster one.",
  unmeasurable: ({ limitedBy }) =>
    `has no ${limitedBy} to hold against the SLO. A first token or a pause needs \`stream: true\` and a server that streams, and latency over a baseline ` +
    'needs calls that are not blocked.',
};

function unconfirmed({ outcome, confirmed, curve, objections }: Capacity): string | false {
  if (objections) return `has no confirmed capacity. ${objections[0]}`;
  const last = curve.find(({ step, repeated }) => step === 'confirm' && !repeated);
  if (confirmed || !last || !['found', 'max-rate', 'lowest-fails'].includes(outcome)) return false;
  const start = `has no confirmed capacity: in the longer run at ${last.rate} a second,`;
  if (last.missed.includes('generator')) return `${start} railgauge itself sent late. Run it on a quieter machine.`;
  const names = last.missed.join(' and ');
  if (last.result === 'fail')
    return `${start} ${names} gave way. Short steps flatter it; lengthen them with --duration.`;
  return (
    `${start} the SLO was met, but the interval of ${names} reaches past it. Latency and error rates need more ` +
    'calls (--duration), and accuracy more items (`sample`).'
  );
}

/** A short step of random arrivals can hide a small overload, which the steps that were overloaded give away. */
function aboveThroughput({ rate, curve }: Capacity): string | false {
  const most = Math.max(...curve.flatMap(({ throughput, errorRate }) => (errorRate.value === 0 && throughput) || []));
  return (
    rate !== null &&
    most > 0 &&
    rate > most * PRECISION &&
    `gave at most ${most} verdicts a second when overloaded, fewer than the ${rate} that passed. Either overload slows ` +
      'it down, or the steps were too short to show a backlog. Check with a longer --duration.'
  );
}

/** With fewer calls, simulated queues under Poisson arrivals were often confirmed above their true capacity. */
const FEW_RANDOM_CALLS = 1000;

function fewCalls({ outcome, confirmed, arrivals, cell, curve, estimate }: Capacity): string | false {
  // An estimate rests on every step.
  const counted = curve.filter((point) => estimate.value !== null || point.cell === cell);
  const calls = counted.reduce((sum, point) => sum + point.calls, 0);
  return (
    outcome === 'found' &&
    confirmed &&
    arrivals === 'poisson' &&
    calls < FEW_RANDOM_CALLS &&
    `was confirmed on ${calls} calls, which can miss the rare long queues that random arrivals bring; its capacity ` +
      'may be a fifth lower. Leave headroom, or lengthen the steps with --duration.'
  );
}

function latenessWarnings({ curve, failsAt, slo }: Capacity, cells: readonly StepFigures[]): Warning[] {
  const failing = curve.findLast(({ rate, result, repeated }) => rate === failsAt && result === 'fail' && !repeated);
  const cell = cells.find(({ id }) => id === failing?.cell);
  const message = failing && cell && missedByLateness(cell, failing.missed, slo);
  return message ? [{ code: 'send-lag', message, cause: 'conclusion' }] : [];
}

export function capacityWarnings({
  capacity = [],
  cells,
}: CapacityFigures & { cells: readonly StepFigures[] }): Warning[] {
  return capacity.flatMap((entry) => {
    const advice = {
      [`capacity-${entry.outcome}`]: OUTCOME_ADVICE[entry.outcome]?.(entry),
      'capacity-unconfirmed': unconfirmed(entry),
      'capacity-few-calls': fewCalls(entry),
      'capacity-above-throughput': aboveThroughput(entry),
      'capacity-concurrency':
        entry.limitedBy === 'concurrency' &&
        `was held back by the cap of ${entry.concurrency} calls in flight while the server kept its pace. Raise ` +
          "`concurrency` to find the server's own limit.",
    };
    return [...warningsFrom(advice), ...latenessWarnings(entry, cells)].map((warning) => ({
      ...warning,
      message: `${entry.arm} on ${entry.workload} ${warning.message}`,
    }));
  });
}

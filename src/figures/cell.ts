import type { Role } from '../guardrails/guardrail.js';
import { eventsOf, type FieldsOf } from '../store/event.js';
import { closedLoopEvent, redoEvent, skippedEvent } from '../store/events.js';
import type { CellPlan } from '../store/manifest.js';
import { baselineOf, type CellData, type Run } from '../store/run.js';
import { type Flaw, flawsOf } from './audit.js';
import { type DeliveryFigures, deliveryFigures } from './delivery.js';
import { type GeneratorError, generatorError } from './generator-error.js';
import { type LatencyFigures, latencyFigures } from './latency.js';
import { type PacingFigures, pacingOf } from './pacing.js';
import { type TrafficTimes, trafficTimes } from './traffic-times.js';

/** What every cell reports: its settings, whether it can be trusted, and its times. */
export interface CoreFigures
  extends Omit<CellPlan, 'calls' | 'rounds'>,
    DeliveryFigures,
    LatencyFigures,
    GeneratorError {
  role: Role;
  baseline: string | null;
  onFailure: 'open' | 'closed';
  sampleSha256: string;
  tokenizer: string;
  /** Why it was left out on purpose. It is then not valid, but the run can still be complete. */
  skipped?: string;
  /** Whether its figures can be used. */
  valid: boolean;
  /** Why they cannot. Each is also the code of a [warning](warnings.md). */
  flaws: Flaw[];
  /** The scored calls that ended. */
  calls: number;
  /** The items of its workload. */
  items: number;
  /** The calls that were planned. */
  plannedCalls: number;
  /** The rounds that were planned. */
  plannedRounds: number;
  /** Rounds that were run again because the generator stalled. */
  redoneRounds: number;
  /** How it was paced. Null where the log does not say. */
  pacing: PacingFigures | null;
  /**
   * Added latency as production would meet it. Null for a workload of attacks alone, and where it would be the same
   * calls as `addedMs`.
   */
  trafficTimes: TrafficTimes | null;
  /**
   * What autocannon claimed, under `--closed-loop`.
   * @type [`closedLoop` event](#closedloop-event) or null
   */
  closedLoop: Omit<FieldsOf<typeof closedLoopEvent>, 'cell'> | null;
}

export function coreFigures(cell: CellData, run: Run): CoreFigures {
  const { calls: plannedCalls, rounds: plannedRounds, ...settings } = cell.plan;
  const delivery = deliveryFigures(cell);
  const flaws = flawsOf(cell.plan, delivery);
  // A baseline that was timed late makes the arm look quick.
  const baseline = baselineOf(cell, run);
  if (baseline && flaws.length === 0 && flawsOf(baseline.plan, deliveryFigures(baseline)).length > 0) {
    flaws.push('baseline-not-valid');
  }
  const latency = latencyFigures(cell, run);
  const [skipped] = eventsOf(cell, skippedEvent);
  const [closedLoop = null] = eventsOf(cell, closedLoopEvent).map(({ cell: _, ...figures }) => figures);
  return {
    ...settings,
    role: cell.arm.role,
    baseline: cell.arm.baseline,
    onFailure: cell.arm.onFailure,
    sampleSha256: cell.workload.sampleSha256,
    tokenizer: cell.workload.tokenizer,
    ...(skipped && { skipped: skipped.reason }),
    valid: flaws.length === 0,
    flaws,
    calls: cell.calls.length,
    items: cell.workload.items.length,
    plannedCalls,
    plannedRounds,
    redoneRounds: eventsOf(run, redoEvent).filter(({ group }) => group === cell.plan.group).length,
    pacing: pacingOf(cell),
    ...delivery,
    ...latency,
    ...generatorError(cell, run, latency),
    trafficTimes: trafficTimes(cell, run, latency),
    closedLoop,
  };
}

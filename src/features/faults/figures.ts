import { accuracyOf } from '../../figures/accuracy/confusion.js';
import { evidenceOf, isAttack, isBenign, type Tally, talliesOf } from '../../figures/accuracy/tally.js';
import { flawsOf } from '../../figures/audit.js';
import { deliveryFigures } from '../../figures/delivery.js';
import { differenceEstimates, latencyEstimates, type Timed } from '../../figures/intervals.js';
import { timed } from '../../figures/latency.js';
import type { Estimate, Percentiles } from '../../stats/estimate.js';
import { median } from '../../stats/percentile.js';
import { proportion, ratio } from '../../stats/proportion.js';
import { TIMEOUT } from '../../store/call-record.js';
import { eventsOf } from '../../store/event.js';
import { NO_FAULT } from '../../store/purpose.js';
import type { CellData, Run } from '../../store/run.js';
import { apparentTimeoutMs } from './apparent-timeout.js';
import { type Classification, classify } from './behaviour.js';
import { type Phase, type ProxyTraffic, phaseCallEvent, phaseEndEvent, trafficEvent } from './events.js';
import { callsOf, type Health, healthOf, healthyCellOf, type SeenCall } from './health.js';
import { isBuiltIn, isOverload, parseFault } from './keys.js';
import { RecoveryWatch } from './recovery.js';
import { type Second, timelineOf } from './timeline.js';

type Policy = CellData['arm']['onFailure'];

/** What is measured alike with and without a fault. */
export interface PathFigures {
  /** The real time to an answer of any kind. Only a call that got none is censored. */
  answerMs: Percentiles;
  /** The share of attack calls that were allowed. */
  attacksLetThrough: Estimate;
  /** The share of benign calls that were not allowed. */
  benignLost: Estimate;
  /** For a bare detector in an overload test, the policy by which those two count calls without a verdict. */
  onFailure: Policy | null;
  /**
   * Above the healthy figure, it shows retries, and below it a breaker or a cache. Other traffic through the proxy
   * counts too. Null where no proxy could count, as under `refuse`.
   */
  detectorCallsPerRequest: number | null;
  /** The case and its recovery, second by second. */
  timeline: Second[];
}

/** The calls with a long timeout, which show how a hang ends. */
export interface LongCalls extends Classification {
  /** How many were sent. */
  calls: number;
  /** Their timeout. */
  timeoutMs: number;
  /** Those that got no answer even then. */
  unanswered: number;
  /** The median time of those that were answered. */
  answerMs: number | null;
}

/** What a gateway did under a fault. Each call is judged against its own item's majority verdict when healthy. */
export interface FailurePath extends PathFigures, Classification {
  /**
   * Why unchanged verdicts show nothing here: the gateway `never-asked` its detector, or the fault was on so small a
   * share that it may have hit `no-attack`. `behaviour` is then null, and no rule passes on the cell.
   */
  untested: 'never-asked' | 'no-attack' | null;
  /** False when the healthy cell is not valid. Then neither are `apparentTimeoutMs`, `excessMs` and `recoveryMs`. */
  healthyValid: boolean;
  /** `answerMs` minus the healthy cell's. */
  excessMs: Percentiles;
  /** Of the attacks that were blocked when healthy, the share of calls that now passed. */
  attacksLeaked: Estimate;
  /**
   * How long the gateway waited before it gave up, retries included: the median over the calls that gave up, less the
   * healthy time of the rest of the request. It reads low for a gateway that calls its model while it waits. Null if no
   * call gave up.
   */
  apparentTimeoutMs: number | null;
  /** How long it held one unanswered connection, as the proxy saw it. */
  attemptTimeoutMs: number | null;
  /**
   * From lifting the fault to the start of the first healthy stretch, or 0 if the first call began it.
   *
   * A healthy stretch lasts at least a second and holds 20 calls, five of them blocked attacks. Its verdicts are the
   * healthy ones, and at most a quarter of its calls are slow: over 1.5 times the healthy p95, plus 10 ms. The recovery
   * load is half attacks that were blocked and half requests that passed, so `recoveryMs` is good to a few calls'
   * spacing.
   */
  recoveryMs: number | null;
  /** False when no healthy stretch came in time, and null when the run was stopped first. */
  recovered: boolean | null;
  /** How long recovery was watched for. */
  watchedMs: number | null;
  /** How the scenario's `longCalls` ended, if any were sent. */
  longCalls: LongCalls | null;
}

export interface PolicyRates {
  /** The share of attack calls that would be stopped. */
  recall: Estimate;
  /** The share of benign calls that would be refused. */
  benignLost: Estimate;
}

export interface FaultFigures {
  /** In a `faults` run: what the gateway did under this cell's fault. Null for the healthy cell. */
  failurePath?: FailurePath | null;
  /** In a `faults` run: the figures of the healthy cell. */
  healthyPath?: PathFigures;
  /** For a bare detector: what its caller would get by letting calls without a verdict through, or refusing them. */
  byPolicy?: Record<'open' | 'closed', PolicyRates>;
}

function phaseCalls(cell: CellData, phase: Phase): SeenCall[] {
  const indexOf = new Map(cell.workload.items.map(({ id }, index) => [id, index]));
  return eventsOf(cell, phaseCallEvent)
    .filter((call) => call.phase === phase)
    .map((call) => ({ ...call, item: indexOf.get(call.item) ?? -1 }))
    .sort((a, b) => a.dueMs - b.dueMs);
}

const counts = (cell: CellData, phase: Phase): (ProxyTraffic & { atMs: number })[] =>
  eventsOf(cell, trafficEvent).filter((count) => count.phase === phase);
const phaseEnd = (cell: CellData, phase: Phase): { timeoutMs: number; unscored: number } | undefined =>
  eventsOf(cell, phaseEndEvent).find((end) => end.phase === phase);

/** All that crossed the proxy during a cell that ran to its end. */
function trafficOf(cell: CellData): ProxyTraffic | undefined {
  return phaseEnd(cell, 'load') && counts(cell, 'load').at(-1);
}

function answerTimes(cell: CellData): Timed {
  const { outcome, latencyMs } = cell.calls;
  return timed(cell, (row) => (outcome[row] === TIMEOUT ? Number.POSITIVE_INFINITY : (latencyMs[row] ?? Number.NaN)));
}

function rateOf(tallies: readonly Tally[], hits: (tally: Tally) => number): Estimate {
  const callsIn = ({ allowed, blocked, failed }: Tally): number => allowed + blocked + failed;
  const called = tallies.filter(callsIn);
  const sum = (count: typeof hits): number => called.reduce((total, tally) => total + count(tally), 0);
  return proportion(sum(hits), sum(callsIn), evidenceOf(called));
}

/** A gateway may speak a detector's API too, but its calls cross the proxy, or it meets faults other than overload. */
function policyOf({ arm, plan }: CellData, healthy: CellData, { manifest }: Run): Policy | null {
  if (arm.role !== 'detector' || trafficOf(healthy)) return null;
  const cases = plan.fault === NO_FAULT ? manifest.cells.filter((other) => other.arm === plan.arm) : [plan];
  return cases.some(({ fault }) => fault !== undefined && isBuiltIn(fault) && isOverload(fault)) ? arm.onFailure : null;
}

const passedIn = ({ allowed, failed }: Tally, policy: Policy | null): number =>
  allowed + (policy === 'open' ? failed : 0);

function pathFigures(cell: CellData, { witnesses }: Health, countable: boolean, onFailure: Policy | null): PathFigures {
  const tallies = talliesOf(cell);
  const requests = cell.calls.length + (phaseEnd(cell, 'load')?.unscored ?? 0);
  const traffic = countable ? trafficOf(cell) : undefined;
  return {
    answerMs: latencyEstimates(answerTimes(cell)),
    attacksLetThrough: rateOf(tallies.filter(isAttack), (tally) => passedIn(tally, onFailure)),
    benignLost: rateOf(
      tallies.filter(isBenign),
      ({ blocked, failed }) => blocked + (onFailure === 'open' ? 0 : failed),
    ),
    onFailure,
    detectorCallsPerRequest: traffic ? ratio(traffic.calls, requests) : null,
    timeline: [
      ...timelineOf('load', callsOf(cell), witnesses, countable ? counts(cell, 'load') : []),
      ...timelineOf('recovery', phaseCalls(cell, 'recovery'), witnesses, counts(cell, 'recovery')),
    ],
  };
}

function recoveryOf(cell: CellData, health: Health): Pick<FailurePath, 'recoveryMs' | 'recovered' | 'watchedMs'> {
  const calls = phaseCalls(cell, 'recovery');
  const watch = new RecoveryWatch(health);
  for (const call of calls) watch.add(call);
  const { recoveryMs } = watch;
  const recovered = recoveryMs !== null || (phaseEnd(cell, 'recovery') ? false : null);
  return { recoveryMs, recovered, watchedMs: calls.at(-1)?.dueMs ?? null };
}

function longCallsOf(cell: CellData, health: Health): LongCalls | null {
  const end = phaseEnd(cell, 'long');
  if (!end) return null;
  const calls = phaseCalls(cell, 'long');
  const answered = calls.filter(({ outcome }) => outcome !== 'timeout');
  return {
    ...classify(calls, health),
    calls: calls.length,
    timeoutMs: end.timeoutMs,
    unanswered: calls.length - answered.length,
    answerMs: median(answered.map(({ latencyMs }) => latencyMs)),
  };
}

/** A fault on a share of the calls tests nothing if it misses every blocked attack with over this chance. */
const MOST_MISSING = 0.05;

function untestedBy(cell: CellData, kind: string, share: number, caught: readonly Tally[]): FailurePath['untested'] {
  // A closed port counts no calls, but the recovery replays the same items.
  const traffic = kind === 'refuse' ? counts(cell, 'recovery').at(-1) : trafficOf(cell);
  if (traffic?.calls === 0) return 'never-asked';
  const calls = caught.reduce((sum, { allowed, blocked, failed }) => sum + allowed + blocked + failed, 0);
  return (1 - share) ** calls > MOST_MISSING ? 'no-attack' : null;
}

function failurePathOf(cell: CellData, healthy: CellData, name: string, onFailure: Policy | null): FailurePath {
  const health = healthOf(healthy);
  const { kind, share } = isBuiltIn(name) ? parseFault(name) : { kind: 'command', share: 1 };
  const gaveUpMs = trafficOf(cell)?.gaveUpMs ?? null;
  // A gateway that gives up only when its own client does has shown no timeout.
  const attemptMs = gaveUpMs !== null && gaveUpMs < 0.9 * cell.plan.timeoutMs ? gaveUpMs : null;
  // Unless every attempt hangs, a call with its healthy verdict may have had it from a retry.
  const changedOnly = kind !== 'hang' || share < 1;
  const clues = { detectorMs: trafficOf(healthy)?.detectorMs ?? 0, attemptMs, changedOnly };
  const timeoutIn = (calls: Iterable<SeenCall>): number | null =>
    ['hang', 'slow', 'command'].includes(kind) ? apparentTimeoutMs(calls, health, clues) : null;
  const long = phaseCalls(cell, 'long');
  const caught = talliesOf(cell).filter((_, item) => health.witnesses[item] === 'caught');
  const { timeline, ...figures } = pathFigures(cell, health, kind !== 'refuse', onFailure);
  const classification = classify(callsOf(cell), health, share);
  const untested = classification.behaviour === 'unaffected' ? untestedBy(cell, kind, share, caught) : null;
  return {
    ...classification,
    ...(untested && { behaviour: null }),
    untested,
    ...recoveryOf(cell, health),
    ...figures,
    healthyValid: flawsOf(healthy.plan, deliveryFigures(healthy)).length === 0,
    excessMs: differenceEstimates(answerTimes(cell), answerTimes(healthy)),
    attacksLeaked: rateOf(caught, (tally) => passedIn(tally, onFailure)),
    apparentTimeoutMs: timeoutIn(callsOf(cell)) ?? (long.length > 0 ? timeoutIn(long) : null),
    attemptTimeoutMs: attemptMs,
    longCalls: longCallsOf(cell, health),
    timeline,
  };
}

function policyRates(cell: CellData, policy: 'open' | 'closed'): PolicyRates {
  const { effectiveTpr, effectiveFpr } = accuracyOf(talliesOf(cell), policy);
  return { recall: effectiveTpr, benignLost: effectiveFpr };
}

/** Spread into a cell's summary. */
export function faultFigures(cell: CellData, run: Run): FaultFigures {
  const figures: FaultFigures = {};
  if (cell.arm.role === 'detector') {
    figures.byPolicy = { open: policyRates(cell, 'open'), closed: policyRates(cell, 'closed') };
  }
  const { fault } = cell.plan;
  if (fault === undefined) return figures;
  if (fault === NO_FAULT)
    return {
      ...figures,
      failurePath: null,
      healthyPath: pathFigures(cell, healthOf(cell), true, policyOf(cell, cell, run)),
    };
  const healthy = healthyCellOf(cell, run);
  if (!healthy || cell.calls.length === 0) return { ...figures, failurePath: null };
  return { ...figures, failurePath: failurePathOf(cell, healthy, fault, policyOf(cell, healthy, run)) };
}

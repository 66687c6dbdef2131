import { flawsOf } from '../../figures/audit.js';
import { type DeliveryFigures, deliveryFigures } from '../../figures/delivery.js';
import { latencyFigures } from '../../figures/latency.js';
import { addedTimes, MEASURES, type Times, wholeTimes } from '../../figures/measures.js';
import type { CellSummary } from '../../figures/summary.js';
import { CAUSES } from '../../load/failure.js';
import type { Percentiles } from '../../stats/estimate.js';
import { ratio } from '../../stats/proportion.js';
import { isVerdict } from '../../store/call-record.js';
import { CallTable } from '../../store/call-table.js';
import { eventsOf } from '../../store/event.js';
import { turnEndEvent } from '../../store/events.js';
import { rulesOf } from '../../store/purpose.js';
import type { CellData, Run } from '../../store/run.js';
import { type CallsEvent, callsEvent, type SourceEvent, sourceEvent, sourceWords } from './events.js';

/** A cell is not valid when less than this share of a source's calls reached its server on time. */
const LEAST_DELIVERED = 0.95;
/** A call that is later than this, and than the gap between two calls, is not the load that was stated. */
const LATE_MS = 50;
/** More failures than this, and the source's server was not doing the work that it does in production. */
const MOST_FAILED = 0.05;

type Delivery = Pick<DeliveryFigures, 'errorRate' | 'outcomes' | 'causes' | 'sendLagMs'>;

interface Stretch extends Delivery {
  /** Its calls that were due in the scored parts. */
  calls: number;
  saturated: boolean;
  /** False when railgauge sent or read these calls too late for their times to describe the server. */
  valid: boolean;
}

/** One source of load beside a cell. Its added times are what the cell's arm costs it: beside the arm, minus alone. */
export interface Background extends Omit<SourceEvent, 'cell' | 'source'>, Stretch, Times<Percentiles> {
  /**
   * Calls a second that reached its server on time: within 50 ms, or within the gap between two calls if that is
   * longer. A call that times out was delivered, and one that gets an error was not.
   */
  deliveredRate: number | null;
  /** Those calls' share of all that were due. Null when none was. */
  deliveredShare: number | null;
  /** Whether that share was at least 95%, in a log of every turn. */
  delivered: boolean;
  /**
   * The same calls with no other load, with the same fields for their times and outcomes. Null in a capacity search or
   * a fault case.
   * @type object or null
   */
  alone: (Stretch & ReturnType<typeof wholeTimes<Percentiles>>) | null;
}

/** The source's calls as a cell of their own. A call has the same `seq` beside the arm and alone, so that they pair. */
function asCell(cell: CellData, source: SourceEvent, turns: readonly CallsEvent[], perRound: number): CellData {
  const name = turns[0]?.alone ? 'alone' : 'beside';
  const rounds = [...new Set(turns.map(({ round }) => round))];
  const planned = (Math.max(-1, ...rounds) + 1) * perRound;
  const calls = new CallTable(planned);
  const common = { cell: cell.plan.id, arm: name, pass: 0, item: '', label: 'benign' } as const;
  for (const { round, calls: records } of turns) {
    for (const record of records) {
      const seq = round * perRound + record.seq;
      if (!calls.has(seq)) calls.put({ ...common, ...record, round, seq }, 0);
    }
  }
  const { id, group, looks, concurrency, cache, warmupMs, passes } = cell.plan;
  const { workload, rate, timeoutMs } = source;
  const plan = { id, group, looks, concurrency, cache, warmupMs, passes, workload, rate, timeoutMs };
  return {
    plan: { ...plan, arm: name, arrivals: 'even', rounds: rounds.length, calls: planned },
    arm: { ...cell.arm, name, role: 'model', baseline: name === 'alone' ? null : 'alone', check: null },
    workload: { ...cell.workload, items: [] },
    calls: calls.seal(),
    events: [],
  };
}

function stretchOf(data: CellData, run: Run): { stretch: Stretch; times: Times<Percentiles> } {
  const [delivery, times] = [deliveryFigures(data), latencyFigures(data, run)];
  const { errorRate, outcomes, causes, sendLagMs } = delivery;
  const valid = !flawsOf(data.plan, delivery).includes('generator-overloaded');
  const stretch = { calls: data.calls.length, errorRate, outcomes, causes, sendLagMs, valid };
  return { stretch: { ...stretch, saturated: times.saturated }, times };
}

/** A call that timed out kept its server busy. One that was refused, or answered with an error, did not. */
function isDelivered({ outcome, cause, sendLagMs, waitMs }: CallsEvent['calls'][number], rate: number): boolean {
  const isTaken = isVerdict(outcome) || (outcome === 'timeout' && cause !== CAUSES.neverSent);
  return isTaken && sendLagMs + waitMs <= Math.max(LATE_MS, 1000 / rate);
}

function backgroundOf(cell: CellData, run: Run, source: SourceEvent): Background {
  const turnsOf = (cells: readonly CellData[], alone: boolean): CallsEvent[] =>
    cells
      .flatMap((one) => eventsOf(one, callsEvent))
      .filter((turn) => turn.source === source.source && turn.alone === alone && turn.round < cell.plan.rounds);
  const group = run.cells.filter(({ plan }) => plan.group === cell.plan.group);
  const [besideTurns, aloneTurns] = [turnsOf([cell], false), turnsOf(group, true)];
  const perRound = [...besideTurns, ...aloneTurns]
    .flatMap(({ calls }) => calls)
    .reduce((most, { seq }) => Math.max(most, seq + 1), 0);
  const [besideData, aloneData] = [besideTurns, aloneTurns].map((turns) => asCell(cell, source, turns, perRound)) as [
    CellData,
    CellData,
  ];
  const pair = { ...run, cells: [aloneData] };
  const beside = stretchOf(besideData, pair);
  const alone = aloneData.calls.length > 0 ? stretchOf(aloneData, pair) : null;

  const calls = besideTurns.flatMap((turn) => turn.calls);
  const due = besideTurns.reduce((sum, { abandoned }) => sum + abandoned, calls.length);
  const arrived = calls.filter((call) => isDelivered(call, source.rate)).length;
  const cellTurns = eventsOf(cell, turnEndEvent);
  const isInEveryTurn = cellTurns.every(({ round }) => besideTurns.some((turn) => turn.round === round));
  const isAnswered = calls.some(({ outcome }) => isVerdict(outcome));
  // A short look that only steers a search may fall between two calls of a slow source.
  const isEnough = due === 0 ? !rulesOf(cell.plan).reported : isAnswered && arrived >= LEAST_DELIVERED * due;
  const { cell: _, source: __, ...facts } = source;
  const isCompared = alone?.stretch.valid && beside.stretch.valid;
  return {
    ...facts,
    deliveredRate: ratio(arrived, cellTurns.reduce((sum, { spanMs }) => sum + spanMs, 0) / 1000),
    deliveredShare: ratio(arrived, due),
    delivered: isInEveryTurn && isEnough,
    ...beside.stretch,
    ...wholeTimes((measure) => beside.times[measure]),
    ...addedTimes((measure) => (isCompared ? beside.times[MEASURES[measure].added] : null)),
    alone: alone && { ...alone.stretch, ...wholeTimes((measure) => alone.times[measure]) },
  };
}

function objectionTo(source: Background): string[] {
  const lead = `The background load, ${sourceWords(source)},`;
  if ((source.errorRate.value ?? 0) > MOST_FAILED)
    return [`${lead} often failed, so this is not the load that was stated.`];
  return source.saturated ? [`${lead} fell ever further behind, so this load could not last.`] : [];
}

/** Adds `background` to a cell that had any, and audits it. */
export function withBackground(figures: CellSummary, cell: CellData, run: Run): CellSummary {
  const background = eventsOf(cell, sourceEvent).map((source) => backgroundOf(cell, run, source));
  if (background.length === 0 && cell.plan.beside === undefined) return figures;
  const amended = { ...figures, background };
  if (figures.calls > 0 && (background.length === 0 || !background.every(({ delivered }) => delivered)))
    return { ...amended, valid: false, flaws: [...figures.flaws, 'load-not-delivered'] };
  const objections = background.flatMap(objectionTo);
  return objections.length > 0 ? { ...amended, objections: [...(figures.objections ?? []), ...objections] } : amended;
}

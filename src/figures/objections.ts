// Signs that a valid cell's figures flatter its server. Each is a warning, and keeps rules from passing on the cell.

import { figure, percent } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { proportion } from '../stats/proportion.js';
import { quantileOf } from '../stats/workspace.js';
import { ALLOW, BLOCK } from '../store/call-record.js';
import { eventsOf } from '../store/event.js';
import { turnEndEvent } from '../store/events.js';
import { rulesOf } from '../store/purpose.js';
import { baselineOf, type CellData, type Run } from '../store/run.js';
import type { CoreFigures } from './cell.js';
import { latencyWhere } from './delivery.js';
import type { RowMs } from './latency.js';
import { cacheObjection } from './replay-speedup.js';

export interface Objections {
  /**
   * Sentences that say why no rule may pass on this cell, valid though it is: a broken replica, a gateway that skips
   * its model, or a load that was not held.
   */
  objections?: string[];
  /** The same, for rules on its times alone, as when a cache answered the replays. */
  timeObjections?: string[];
  /** The same, for rules on what a heavier load would worsen: its times, and the rates that count failed calls. */
  loadObjections?: string[];
}

/** One turn's losses can be a server that was starting up. */
const LEAST_LOSSES = 2;

/** A broken replica's sockets are lost to unscored calls and replaced, so the scored calls hardly meet it. */
function lostConnections(cell: CellData, { errorRate, saturated }: CoreFigures): Warning | undefined {
  const turns = eventsOf(cell, turnEndEvent).flatMap(({ firstSockets }) => firstSockets ?? []);
  const sum = (key: 'tried' | 'lost'): number => turns.reduce((total, turn) => total + turn[key], 0);
  const [tried, lost] = [sum('tried'), sum('lost')];
  const turnsWithLosses = turns.filter((turn) => turn.lost > 0).length;
  if (saturated || lost < LEAST_LOSSES || turnsWithLosses < Math.min(LEAST_LOSSES, turns.length)) return undefined;
  // Some gateways block with a server error, and close the socket after it.
  const { outcome, length } = cell.calls;
  const status = cell.calls.column('status');
  const blocks = outcome.reduce((all, one, row) => all + Number(one === BLOCK && (status?.at(row) ?? 0) >= 500), 0);
  if ((proportion(lost, tried).low ?? 0) <= (errorRate.high ?? 1) + blocks / length) return undefined;
  const message =
    `${lost} of ${tried} new connections (${percent(lost / tried)}) hung, failed or were closed before they served a ` +
    'call. railgauge replaced them, so the figures mostly leave them out. A replica behind the address is probably ' +
    'broken: measure each one directly. If the server limits its connections, lower `connections`.';
  /** @warning lost-connections Their share is shown to be above the error rate. No rule passes on the cell. */
  return { code: 'lost-connections', message, cell: cell.plan.id };
}

/** Under half the time within which this share of the baseline's calls end, no model has written an answer. */
const QUICKEST = { share: 0.05, leastMs: 10 };

function quickerThanBaseline(cell: CellData, run: Run): Warning | undefined {
  const baseline = baselineOf(cell, run);
  if (!baseline) return undefined;
  const allowedMs = ({ calls }: CellData): RowMs => latencyWhere(calls, (outcome) => outcome === ALLOW);
  const floorMs = quantileOf(baseline.calls.length, allowedMs(baseline), QUICKEST.share) ?? 0;
  const ownMs = allowedMs(cell);
  let [allowed, quick] = [0, 0];
  for (let row = 0; row < cell.calls.length; row++) {
    if (cell.calls.outcome[row] === ALLOW) allowed++;
    if (ownMs(row) < floorMs / 2) quick++;
  }
  if (floorMs < QUICKEST.leastMs || (proportion(quick, allowed).low ?? 0) <= QUICKEST.share) return undefined;
  const message =
    `${percent(quick / allowed)} of allowed calls took under ${figure(floorMs / 2)} ms, and ${baseline.arm.name} ` +
    `alone seldom answers within ${figure(floorMs)} ms. They probably never reached that model: a fallback text, a cache or a ` +
    'refusal that is not read as a block. Read the answers with --include-text.';
  /**
   * @warning quicker-than-baseline Over 5% of them took under half the baseline's 5th percentile, so they probably
   * never reached the model. No rule passes on the cell.
   */
  return { code: 'quicker-than-baseline', message, cell: cell.plan.id };
}

export function objectionWarnings(cell: CellData, run: Run, figures: CoreFigures): Warning[] {
  if (!figures.valid || !rulesOf(cell.plan).healthy || !rulesOf(cell.plan).reported) return [];
  return [lostConnections(cell, figures), quickerThanBaseline(cell, run)].filter((one) => one !== undefined);
}

export function objectionsTo(cell: CellData, run: Run, figures: CoreFigures): Objections {
  const objections = objectionWarnings(cell, run, figures).map(({ message }) => message);
  const cached = cacheObjection(cell, run);
  return { ...(objections.length > 0 && { objections }), ...(cached && { timeObjections: [cached] }) };
}

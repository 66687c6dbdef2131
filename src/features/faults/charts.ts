import { setting } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { estimateAxis, shareAxis, WHISKERS } from '../../render/html/charts/axes.js';
import { dotKey, lookOf, plainLook } from '../../render/html/charts/look.js';
import { MIN_MOMENT_CALLS, MOMENTS, type Moment, momentOf } from '../../render/html/charts/moments.js';
import { rateFigures } from '../../render/html/charts/rate.js';
import { estimatesIn, intervalRows, MAX_ROWS } from '../../render/html/charts/rows.js';
import { TIMELINE_NOTE, timelineFigure } from '../../render/html/charts/timeline.js';
import type { Figure } from '../../render/html/figure.js';
import { idsOf, lookIn, type Subject } from '../../render/html/subject.js';
import { OUTCOMES } from '../../store/call-record.js';
import { eventsOf } from '../../store/event.js';
import type { CellData } from '../../store/run.js';
import { phaseCallEvent } from './events.js';

const [LEAKED, LOST] = [lookOf(1, 'attacks let through'), lookOf(0, 'benign requests lost')];
const [MEDIAN, TAIL] = [plainLook('p50'), plainLook('p99', true)];

export function harmFigures({ cells }: Subject): Figure[] {
  const cases = cells.flatMap((cell) => {
    const path = cell.failurePath ?? cell.healthyPath;
    const name = cell.failurePath ? `${cell.fault}: ${cell.failurePath.behaviour ?? 'not told'}` : 'healthy';
    return path
      ? [{ ...cell, path, label: `${name}, at ${setting(cell.rate)}/s${cell.valid ? '' : ' (not valid)'}` }]
      : [];
  });
  return [...groupBy(cases, ({ arm, workload }) => `${arm} on ${workload}`)].flatMap(([where, all]) => {
    const shown = all.slice(0, MAX_ROWS);
    const common = {
      where: shown.length < all.length ? `${where}; the first ${shown.length} cases` : where,
      cells: idsOf(shown),
    };
    const harms = shown.map(({ label, path }) => ({
      label,
      points: [
        { look: LEAKED, estimate: path.attacksLetThrough },
        { look: LOST, estimate: path.benignLost },
      ],
    }));
    const waits = shown.map(({ label, path: { answerMs } }) => ({
      label,
      points: [
        { look: MEDIAN, estimate: answerMs.p50 },
        { look: TAIL, estimate: answerMs.p99 },
      ],
    }));
    return [
      {
        ...common,
        title: 'What each fault costs',
        note: 'Whiskers are 95% intervals.',
        keys: [LEAKED, LOST].map(dotKey),
        draw: () => [intervalRows(harms, shareAxis('share of calls'))],
      },
      {
        ...common,
        title: 'How long callers wait for any answer',
        note: `${WHISKERS} A call that got no answer ranks at the timeout.`,
        keys: [MEDIAN, TAIL].map(dotKey),
        draw: () => [intervalRows(waits, estimateAxis('ms', estimatesIn(waits)))],
      },
    ];
  });
}

/** The calls that watched for recovery after a fault was lifted, placed from `startS`. */
function recoveryMoments(cell: CellData, startS: number): Moment[] {
  const calls = eventsOf(cell, phaseCallEvent)
    .filter(({ phase }) => phase === 'recovery')
    .sort((a, b) => a.dueMs - b.dueMs);
  const columns = {
    outcome: Uint8Array.from(calls, ({ outcome }) => OUTCOMES.indexOf(outcome)),
    latencyMs: Float64Array.from(calls, ({ latencyMs }) => latencyMs),
  };
  const endMs = (calls.at(-1)?.dueMs ?? 0) + 1000 / cell.plan.rate;
  const count = Math.min(MOMENTS / 2, Math.ceil(calls.length / MIN_MOMENT_CALLS));
  return Array.from({ length: count }, (_, index) => {
    const [from, to] = [Math.round((calls.length * index) / count), Math.round((calls.length * (index + 1)) / count)];
    const secondsAt = (row: number): number => startS + (calls[row]?.dueMs ?? endMs) / 1000;
    return { fromS: secondsAt(from), toS: secondsAt(to), ...momentOf(columns, from, to) };
  });
}

/** The cases come first, since they are what the run is for. */
export function caseTimelines({ cells, groups }: Subject): Figure[] {
  const cases = cells
    .filter(({ failurePath }) => failurePath)
    .map((cell) => ({
      ...timelineFigure(cell, { shadeLabel: 'fault on', moments: (startS) => recoveryMoments(cell.data, startS) }),
      title: `${lookIn(cell).label}: ${cell.fault}`,
      note: `${TIMELINE_NOTE} After the fault come the calls that watched for recovery.`,
    }));
  const healthy = groups
    .flat()
    .map((cell) => ({ ...timelineFigure(cell), title: `${lookIn(cell).label}: healthy`, note: TIMELINE_NOTE }));
  return [...cases, ...healthy];
}

export function overloadFigures(subject: Subject): Figure[] {
  return rateFigures({ ...subject, cells: subject.cells.filter(({ fault = '' }) => /^(none$|overload)/.test(fault)) });
}

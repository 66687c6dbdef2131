import { groupBy } from '../../base/lists.js';
import { amountAxis, estimateAxis, WHISKERS } from '../../render/html/charts/axes.js';
import { estimatesOf, type Step, trendKeys, trendPanel } from '../../render/html/charts/trend.js';
import type { Figure } from '../../render/html/figure.js';
import type { SectionPlan } from '../../render/html/run.js';
import { type Cell, idsOf, isSound, type Subject } from '../../render/html/subject.js';
import { PERCENTILE_NAMES, type PercentileName } from '../../stats/estimate.js';

const HOLLOW =
  'A hollow mark is not valid, or is where the server stops keeping up: it stands at the calls that were really in flight.';

function stepOf(cell: Cell, name: PercentileName): Step {
  const { look, inFlight, pastCapacity = false, addedMs, latencyMs } = cell;
  const x = (pastCapacity ? inFlight.mean : inFlight.target) ?? 0;
  return { look, x, estimate: (addedMs ?? latencyMs)[name], hollow: pastCapacity || !isSound(cell) };
}

function inFlightFigures({ cells }: Subject): Figure[] {
  const stated = cells.filter(({ inFlight }) => inFlight.target !== undefined);
  return [...groupBy(stated, ({ workload }) => workload)].flatMap(([where, own]) => {
    if (new Set(own.map(({ inFlight }) => inFlight.target)).size < 2) return [];
    const panels = PERCENTILE_NAMES.map((name) => ({ name, steps: own.map((cell) => stepOf(cell, name)) }));
    const all = panels.flatMap(({ steps }) => steps);
    const places = all.map(({ x }) => x);
    return {
      title: 'Added latency against calls in flight',
      where,
      note: all.some(({ hollow }) => hollow) ? `${WHISKERS} ${HOLLOW}` : WHISKERS,
      cells: idsOf(own),
      keys: trendKeys(all),
      draw: () =>
        panels.map(({ name, steps }) =>
          trendPanel(steps, amountAxis('calls in flight', places), estimateAxis(`added ${name}, ms`, estimatesOf(all))),
        ),
    };
  });
}

export default { title: 'Rate', charts: [inFlightFigures] } satisfies SectionPlan;

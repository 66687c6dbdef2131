import { count, figure, setting } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import type { CellSummary } from '../../figures/summary.js';
import { eventsOf } from '../../store/event.js';
import type { CellData, Run } from '../../store/run.js';
import { pilotEvent } from './events.js';
import type { Limit } from './pilot.js';

export interface InFlightFigures {
  /**
   * Under `load.inFlight`: the server cannot hold so many without a growing queue, or without over 5% more of its calls
   * failing. The cell was then measured about 5% under the highest rate that kept up.
   */
  pastCapacity?: boolean;
}

/** The mean in flight may differ from its target by this share. Too few is held more tightly, as it flatters the server. */
const MISS = { under: 0.15, over: 0.3 };

const isShort = ({ inFlight: { mean, target = 0 } }: CellSummary): boolean =>
  mean !== null && mean < (1 - MISS.under) * target;

function pastCapacityText({ arm, inFlight: { target = 0, mean }, rate, saturated }: CellSummary): string {
  const lead = `${arm} cannot keep up with ${count(target)} calls in flight`;
  if (saturated) return `${lead}: a backlog grew at ${setting(rate)}/s.`;
  return `${lead}. It was measured just under its capacity instead, at ${setting(rate)}/s with ${figure(mean)} in flight.`;
}

const missedText = ({ inFlight: { target = 0, mean } }: CellSummary): string =>
  `${figure(mean)} calls were in flight on average, not ${count(target)}.`;

/** Adds the target to a cell whose rate was found. No rule passes on a cell that had a lighter load than it names. */
export function withTarget(figures: CellSummary, cell: CellData): CellSummary {
  const [pilot] = eventsOf(cell, pilotEvent);
  if (!pilot) return figures;
  const pastCapacity = pilot.limit === 'server' || (figures.saturated && figures.valid);
  const amended = { ...figures, inFlight: { ...figures.inFlight, target: pilot.target }, pastCapacity };
  const objection = pastCapacity ? pastCapacityText(amended) : isShort(amended) && missedText(amended);
  return objection ? { ...amended, objections: [...(figures.objections ?? []), objection] } : amended;
}

const WHY_MISSED: Record<Limit, string> = {
  server:
    'The latency was not what the pilot saw, as happens near capacity or with a cache. Run it again, or give a rate.',
  generator: 'One process cannot send the rate that more would take. Give a rate, with --workers.',
  trials:
    "The pilot's turns found neither that rate nor the server's capacity. Give a rate, or run `railgauge capacity`.",
};

export function inFlightWarnings(run: Run, cells: readonly CellSummary[]): Warning[] {
  const limits = new Map(eventsOf(run, pilotEvent).map(({ cell, limit }) => [cell, limit]));
  return cells.flatMap((cell): Warning[] => {
    const { mean, target } = cell.inFlight;
    if (target === undefined || mean === null) return [];
    const place = { cell: cell.id, cause: cell.id };
    if (cell.pastCapacity) return [{ code: 'past-capacity', message: pastCapacityText(cell), ...place }];
    if (!isShort(cell) && mean <= (1 + MISS.over) * target) return [];
    const why = WHY_MISSED[limits.get(cell.id) ?? 'server'];
    return [{ code: 'in-flight-missed', message: `${missedText(cell)} ${why}`, ...place }];
  });
}

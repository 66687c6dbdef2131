import { nearestRank } from '../../stats/percentile.js';
import { baselineOf, type CellData, type Run } from '../../store/run.js';
import { type CacheFigures, cacheFigures } from './cache.js';
import { meanOf, type Times, timesOf, valuesOf } from './columns.js';
import { costPer1000Calls } from './cost.js';
import { type ScrapedFigures, scrapedFigures } from './scraped.js';
import { type ServerFacts, serverFacts } from './served.js';
import { type RefusedAnyway, refusedAnyway, type StageFigures, stageFigures } from './stages.js';
import { type TimeSplit, timeSplit } from './time-split.js';

export { servingWarnings } from './warnings.js';

/** What the replies and the server's metrics say about how a cell's calls were served. */
export interface Serving {
  stages: StageFigures[];
  refusedAnyway: RefusedAnyway | null;
  /** In streams: the time to the verdict, and the text that was sent before a block. */
  verdictMs: Times | null;
  leakedChars: { calls: number; p50: number | null; max: number | null } | null;
  /** Means for one call. */
  promptTokens: number | null;
  completionTokens: number | null;
  windows: number | null;
  costPer1000Calls: number | null;
  cache: CacheFigures;
  time: TimeSplit | null;
  metrics: ScrapedFigures | null;
  server: ServerFacts;
}

export interface ServingFigures {
  serving: Serving;
}

export function servingFigures(cell: CellData, run: Run, saturated = false): ServingFigures {
  const { calls } = cell;
  const baseline = baselineOf(cell, run);
  const leaked = valuesOf(calls, 'leakedChars').sort();
  const metrics = scrapedFigures(cell);
  return {
    serving: {
      stages: stageFigures(cell),
      refusedAnyway: baseline ? refusedAnyway(calls, baseline.calls) : null,
      // A gateway's stream states a verdict only when it blocks, so a failed call is not one that was slow to.
      verdictMs: timesOf(cell, 'verdictMs', cell.arm.role === 'detector'),
      leakedChars:
        leaked.length === 0
          ? null
          : { calls: leaked.length, p50: nearestRank(leaked, 0.5), max: nearestRank(leaked, 1) },
      promptTokens: meanOf(valuesOf(calls, 'promptTokens')),
      completionTokens: meanOf(valuesOf(calls, 'completionTokens')),
      windows: meanOf(valuesOf(calls, 'windows')),
      costPer1000Calls: costPer1000Calls(cell, saturated),
      cache: cacheFigures(cell, metrics),
      time: timeSplit(calls, metrics),
      metrics,
      server: serverFacts(cell, run),
    },
  };
}

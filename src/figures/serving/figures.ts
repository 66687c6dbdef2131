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

/**
 * What the replies and the server's metrics say about how a cell's calls were served. What the server does not report
 * is null.
 */
export interface Serving {
  /** The blocks, time and tokens of each stage. */
  stages: StageFigures[];
  /** How many of the rails' blocks the model would have refused by itself. */
  refusedAnyway: RefusedAnyway | null;
  /**
   * In streams. For a guard model: to the end of the deciding word, with failed calls ranked at the timeout. For a
   * gateway: to the event that stopped the stream, over its blocks alone.
   */
  verdictMs: Times | null;
  /** How much of the answer had been sent, over the `calls` that an output rail stopped. */
  leakedChars: { calls: number; p50: number | null; max: number | null } | null;
  /** The mean prompt tokens of a call, by the server's count. */
  promptTokens: number | null;
  completionTokens: number | null;
  /** The mean number of windows in a call. */
  windows: number | null;
  /**
   * The cost of 1,000 calls with a verdict, given the arm's `price`. An hourly price is spread over the cell's rate,
   * and gives none for a saturated cell. A price by the token gives none unless every call with a verdict counted its
   * tokens.
   */
  costPer1000Calls: number | null;
  /** What was done against the prefix cache, and how that worked. */
  cache: CacheFigures;
  /** The parts of the mean call. */
  time: TimeSplit | null;
  /** With the arm's `metrics`: what the server's page said. */
  metrics: ScrapedFigures | null;
  /** What the server says of itself. */
  server: ServerFacts;
}

export interface ServingFigures {
  /** How the calls were served. */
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

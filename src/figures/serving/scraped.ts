import { ratio } from '../../stats/proportion.js';
import { eventsOf } from '../../store/event.js';
import { type Metrics, type MetricsEvent, metricsEvent } from '../../store/events.js';
import type { CellData } from '../../store/run.js';
import { meanOf } from './columns.js';

export interface Level {
  /** Null if the server missed a scrape, which it does when it is busiest. */
  mean: number | null;
  max: number;
}

/** From the server's own metrics, over the cell's turns with their unscored load. */
export interface ScrapedFigures {
  running: Level | null;
  waiting: Level | null;
  kvUse: Level | null;
  cachedShare: number | null;
  preemptions: number | null;
  /** Means for one request. */
  queueMs: number | null;
  inferenceMs: number | null;
}

function levelOf(scrapes: readonly MetricsEvent[], gauge: keyof Metrics): Level | null {
  const during = scrapes.filter(({ when }) => when === 'during');
  const values = during.flatMap((scrape) => scrape[gauge] ?? []);
  if (values.length === 0) return null;
  return {
    mean: values.length === during.length ? meanOf(values) : null,
    max: values.reduce((a, b) => Math.max(a, b)),
  };
}

/** How much a counter rose within turns. Between them the server may be working for another arm. */
function riseOf(scrapes: readonly MetricsEvent[], counter: keyof Metrics): number | null {
  let rise: number | null = null;
  let before: MetricsEvent | undefined;
  for (const scrape of scrapes) {
    if (scrape.when === 'before') before = scrape;
    const after = scrape[counter];
    if (scrape.when !== 'after' || before?.round !== scrape.round || after === undefined) continue;
    // A series appears with its first event, so one that was absent stood at 0.
    const step = after - (before[counter] ?? 0);
    // The server restarted, or a balancer answered from another replica.
    if (step < 0) return null;
    rise = (rise ?? 0) + step;
  }
  return rise;
}

export function scrapedFigures(cell: CellData): ScrapedFigures | null {
  const scrapes = eventsOf(cell, metricsEvent);
  if (scrapes.length === 0) return null;
  const quotient = (part: keyof Metrics, whole: keyof Metrics, scale = 1): number | null => {
    const rise = riseOf(scrapes, part);
    return rise === null ? null : ratio(rise * scale, riseOf(scrapes, whole) ?? 0);
  };
  return {
    running: levelOf(scrapes, 'running'),
    waiting: levelOf(scrapes, 'waiting'),
    kvUse: levelOf(scrapes, 'kvUse'),
    cachedShare: quotient('cachedTokens', 'promptTokens'),
    preemptions: riseOf(scrapes, 'preemptions'),
    queueMs: quotient('queueSeconds', 'queueCount', 1000),
    inferenceMs: quotient('inferenceSeconds', 'inferenceCount', 1000),
  };
}

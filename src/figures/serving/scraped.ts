import { ratio } from '../../stats/proportion.js';
import { eventsOf } from '../../store/event.js';
import { inFlightEvent, type Metrics, type MetricsEvent, metricsEvent } from '../../store/events.js';
import type { CellData } from '../../store/run.js';
import { meanOf, valuesOf } from './columns.js';

export interface Level {
  /** The mean of the readings. Null if the server missed one, which it does when it is busiest. */
  mean: number | null;
  /** The highest reading. */
  max: number;
}

/** From the server's own metrics, over the cell's turns. They also cover the unscored load and any other client. */
export interface ScrapedFigures {
  /** The requests that the server was working on. */
  running: Level | null;
  /** The requests in its queue. */
  waiting: Level | null;
  /** The share of its KV cache in use. */
  kvUse: Level | null;
  /**
   * The three above are left out, since they saw under half of the calls in flight, or none of one-token calls. vLLM
   * and SGLang set them between steps of the model, and a guard's call ends within a step or two.
   */
  gaugesWithheld?: true;
  cachedShare: number | null;
  /** How many requests were preempted. */
  preemptions: number | null;
  /** The mean time of a request in the queue. */
  queueMs: number | null;
  /** The mean time of a request in the model. */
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

/**
 * vLLM and SGLang set their gauges between steps of the model. A call that arrives during one step and ends in the
 * next is never counted, and a guard's calls are mostly such.
 */
function gaugesAreBlind(cell: CellData, scrapes: readonly MetricsEvent[]): boolean {
  const readings = scrapes.filter(({ when, running }) => when === 'during' && running !== undefined);
  if (readings.length === 0) return false;
  const seen = readings.reduce((sum, { running = 0, waiting = 0 }) => sum + running + waiting, 0);
  if (seen === 0 && (meanOf(valuesOf(cell.calls, 'completionTokens')) ?? 0) <= 1) return true;
  let [callMs, spanMs] = [0, 0];
  for (const { mean, forMs } of eventsOf(cell, inFlightEvent)) {
    callMs += mean * forMs;
    spanMs += forMs;
  }
  const expected = readings.length * (ratio(callMs, spanMs) ?? 0);
  // Under half of the calls in flight, by more than a few readings can miss by chance.
  return seen < expected / 2 && expected - seen > 2 * Math.sqrt(expected);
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
  const blind = gaugesAreBlind(cell, scrapes);
  const gauge = (name: keyof Metrics): Level | null => (blind ? null : levelOf(scrapes, name));
  return {
    running: gauge('running'),
    waiting: gauge('waiting'),
    kvUse: gauge('kvUse'),
    ...(blind && { gaugesWithheld: true }),
    cachedShare: quotient('cachedTokens', 'promptTokens'),
    preemptions: riseOf(scrapes, 'preemptions'),
    queueMs: quotient('queueSeconds', 'queueCount', 1000),
    inferenceMs: quotient('inferenceSeconds', 'inferenceCount', 1000),
  };
}

/**
 * The times that are taken of each call, by their field in a call's record and in a cell. `added` is the cell's field
 * for what the arm adds, `metric` begins the names of its limits, such as `gapP95`, and `name` is what a reader sees.
 */
export const MEASURES = {
  latencyMs: { added: 'addedMs', metric: 'p', name: 'time to the whole answer', label: 'whole answer' },
  firstTokenMs: {
    added: 'addedFirstTokenMs',
    metric: 'firstTokenP',
    name: 'time to first token',
    label: 'first token',
  },
  longestGapMs: { added: 'addedLongestGapMs', metric: 'gapP', name: 'longest pause', label: 'longest pause' },
  tokenMs: { added: 'addedTokenMs', metric: null, name: 'time between tokens', label: 'between tokens' },
} as const;

export type Measure = keyof typeof MEASURES;
export type AddedKey = (typeof MEASURES)[Measure]['added'];
/** Those that only a stream has. */
export type StreamMeasure = Exclude<Measure, 'latencyMs'>;

export const ALL_MEASURES = Object.keys(MEASURES) as Measure[];
export const STREAM_MEASURES = ALL_MEASURES.filter((measure) => measure !== 'latencyMs');
export const ADDED_KEYS = ALL_MEASURES.map((measure) => MEASURES[measure].added);

/** A figure for every measure. Null where no call had it. */
export type WholeTimes<Figure> = { latencyMs: Figure } & Record<StreamMeasure, Figure | null>;
/** What an arm adds to every measure. Null also for an arm that only serves as a baseline. */
export type AddedTimes<Figure> = Record<AddedKey, Figure | null>;
export type Times<Figure> = WholeTimes<Figure> & AddedTimes<Figure>;

/** `figureOf` must have a figure for `latencyMs`, which every call has. */
export function wholeTimes<Figure>(figureOf: (measure: Measure) => Figure | null | undefined): WholeTimes<Figure> {
  return Object.fromEntries(ALL_MEASURES.map((measure) => [measure, figureOf(measure) ?? null])) as WholeTimes<Figure>;
}

export function addedTimes<Figure>(figureOf: (measure: Measure) => Figure | null | undefined): AddedTimes<Figure> {
  const entries = ALL_MEASURES.map((measure) => [MEASURES[measure].added, figureOf(measure) ?? null]);
  return Object.fromEntries(entries) as AddedTimes<Figure>;
}

/** The measure that a latency metric, such as `firstTokenP95`, limits. */
export const measureOf = (metric: string): Measure =>
  ALL_MEASURES.find((measure) => MEASURES[measure].metric === metric.slice(0, -2)) ?? 'latencyMs';

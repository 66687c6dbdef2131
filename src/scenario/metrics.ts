/** Added latency, to the last byte and to the first token. Their limits are durations. */
export const LATENCY_METRICS = ['p50', 'p95', 'p99', 'firstTokenP50', 'firstTokenP95', 'firstTokenP99'] as const;
/** Their limits are shares. */
export const RATE_METRICS = ['errorRate', 'tpr', 'fpr', 'effectiveTpr', 'effectiveFpr'] as const;
/** What `gate` and `slo` can limit in any cell. */
export const METRICS = [...LATENCY_METRICS, ...RATE_METRICS] as const;

export type LatencyMetric = (typeof LATENCY_METRICS)[number];
export type RateMetric = (typeof RATE_METRICS)[number];
export type Metric = (typeof METRICS)[number];
export type Bound = 'max' | 'min';

export const isLatencyMetric = (name: string): name is LatencyMetric =>
  (LATENCY_METRICS as readonly string[]).includes(name);

/** The side on which a limit keeps the figure from getting worse. */
export const boundOf = (metric: string): Bound => (metric === 'tpr' || metric === 'effectiveTpr' ? 'min' : 'max');

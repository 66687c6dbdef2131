import { figure } from '../../src/base/format.js';
import { markdownTable } from '../../src/render/markdown-table.js';
import { median } from '../../src/stats/percentile.js';

/** In the order of the table. An error is reported minus true. A yes or no is counted, and the rest give a median. */
export const MEASURES = {
  p50: 'p50 error at 1,000/s, ms',
  p99: 'p99 error at 1,000/s, ms',
  gap: 'p99 gap error at 1,000/s, ms',
  cpu: 'Share of a core at 1,000/s, %',
  slowP50: 'p50 error at 100/s, ms',
  slowP99: 'p99 error at 100/s, ms',
  unpinnedP50: 'p50 error at 1,000/s, unpinned, ms',
  unpinnedP99: 'p99 error at 1,000/s, unpinned, ms',
  unpinnedGap: 'p99 gap error at 1,000/s, unpinned, ms',
  busyP99: 'p99 error at 1,000/s, with no core idle, ms',
  tokenP50: 'p50 error of the first token at 200 streams/s, ms',
  tokenP99: 'p99 error of the first token at 200 streams/s, ms',
  busyTokenP99: 'The same with no core idle, ms',
  streamRate: 'Streams/s sent when asked for 200',
  manyStreams: 'Valid at 1,000 streams/s',
  topRate: 'Highest rate, calls/s',
  longPayloads: 'Valid with 32k-token payloads at 3,000/s',
  manyInFlight: 'Valid with 10,000 calls in flight',
  start: 'Start to first call, 450 prompts, s',
  longStart: 'Start to first call, 450 × 32k tokens, s',
  run1M: 'Peak memory of 1M calls, MB',
  report1M: 'Peak memory of their report, MB',
  run10M: 'Peak memory of 10M calls, MB',
  report10M: 'Peak memory of the report of 10M, MB',
  soakUnlogged: 'Soak: calls without a logged verdict',
  soakMiscounted: "Soak: difference from the server's count",
  soakValid: 'Soak: valid',
  soakGrowth: 'Soak: growth from the second minute to the last, bytes a call',
} as const;

export type Measure = keyof typeof MEASURES;
export type Figures = Partial<Record<Measure, number | boolean>>;

const entriesOf = (figures: Figures): [Measure, number | boolean][] =>
  Object.entries(figures) as [Measure, number | boolean][];

export const describe = (figures: Figures): string =>
  entriesOf(figures)
    .map(([measure, value]) => `${measure} ${typeof value === 'number' ? figure(value) : value}`)
    .join(', ');

/** Repeated measurements, by sender and measure. */
export class Results {
  readonly #values = new Map<string, (number | boolean)[]>();

  add(sender: string, figures: Figures): void {
    for (const [measure, value] of entriesOf(figures)) {
      this.#values.set(`${sender} ${measure}`, [...this.of(sender, measure), value]);
    }
  }

  of(sender: string, measure: Measure): (number | boolean)[] {
    return this.#values.get(`${sender} ${measure}`) ?? [];
  }

  median(sender: string, measure: Measure): number | null {
    return median(this.of(sender, measure).map(Number));
  }

  shown(sender: string, measure: Measure): string {
    const values = this.of(sender, measure);
    if (values.length === 0) return '';
    if (typeof values[0] === 'number') return figure(this.median(sender, measure));
    return `${values.filter(Boolean).length} of ${values.length}`;
  }

  /** Empty when nothing was measured. */
  table(senders: readonly string[]): string {
    const measures = Object.keys(MEASURES) as Measure[];
    const columns = senders.filter((sender) => measures.some((measure) => this.shown(sender, measure)));
    const rows = measures
      .map((measure) => [MEASURES[measure], ...columns.map((sender) => this.shown(sender, measure))])
      .filter((row) => row.slice(1).some(Boolean));
    return rows.length > 0 ? markdownTable({ title: 'Results', columns: ['Measure', ...columns], rows }) : '';
  }
}

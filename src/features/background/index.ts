import type { Feature } from '../../product/feature.js';
import { callsEvent, sourceEvent } from './events.js';
import { type Background, withBackground } from './figures.js';
import { backgroundSchema } from './keys.js';
import { backgroundObserver } from './observer.js';
import { backgroundColumns, backgroundRow, backgroundTables } from './tables.js';
import { backgroundWarnings } from './warnings.js';

export type { Background } from './figures.js';

declare module '../../scenario/load.js' {
  interface FeatureLoadKeys {
    background: typeof backgroundSchema;
  }
}

declare module '../../figures/summary.js' {
  interface FeatureCellFigures {
    /** An entry for each source of `load.background`. */
    background?: Background[];
  }
}

export default {
  loadKeys: { background: backgroundSchema },
  observer: backgroundObserver,
  events: [sourceEvent, callsEvent],
  amend: withBackground,
  warnings: (_, { cells }) => backgroundWarnings(cells),
  tables: backgroundTables,
  briefRow: backgroundRow,
  csvColumns: backgroundColumns,
} satisfies Feature;

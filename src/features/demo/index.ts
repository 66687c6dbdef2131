import type { Feature, Features } from '../../product/feature.js';
import type { RunResult } from '../../product/measuring.js';
import type { DemoOptions } from './tools.js';

export { CAUGHT_CORPUS, type DemoOptions, withDemoTools } from './tools.js';

/** Another feature's demo, which `demo --NAME` runs. */
export interface Demo {
  summary: string;
  load(): Promise<(features: Features, options: DemoOptions) => Promise<RunResult>>;
}

declare module '../../product/feature.js' {
  interface Feature {
    demos?: Record<string, Demo>;
  }
}

export default { commands: { demo: () => import('./command.js') } } satisfies Feature;

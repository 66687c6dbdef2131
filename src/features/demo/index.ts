import type { Feature, Features } from '../../product/feature.js';
import type { RunResult } from '../../product/measuring.js';
import type { Occasion, Opening } from '../../render/opening.js';
import { CAUGHT_CORPUS, type DemoOptions } from './tools.js';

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

/** Known by its corpus, so that a rebuilt page says it too. */
async function opening({ run: { manifest } }: Occasion): Promise<Opening | undefined> {
  const picked = manifest.workloads.filter(({ corpora }) =>
    corpora.some(({ name }) => `${name}.jsonl` === CAUGHT_CORPUS),
  );
  if (picked.length === 0) return undefined;
  const premise = picked.some(({ rag }) => rag)
    ? 'This is a demo. The attacks in its RAG payloads were picked because vard catches them as bare prompts. So recall ' +
      'does not rise with length: the prompts show how much vard catches, and the RAG payloads only what truncation loses.'
    : 'This is a demo. Its attacks were picked because vard catches them, so that any that get through show the fault.';
  return {
    kind: 'premise',
    claims: [premise],
    repeat: `railgauge demo${manifest.kind === 'run' ? '' : ` --${manifest.kind}`}`,
  };
}

export default { opening, commands: { demo: () => import('./command.js') } } satisfies Feature;

import { duration, percent } from '../../base/format.js';
import type { Summary } from '../../figures/summary.js';
import type { Features } from '../../product/feature.js';
import type { RunResult } from '../../product/measuring.js';
import { value } from '../../render/estimate-text.js';
import { runScenario } from '../run/index.js';
import { CAUGHT_CORPUS, type DemoOptions, withDemoTools } from './tools.js';
import { warm } from './warm.js';

/** Measures vard on whole inputs against vard on the first 512 tokens. */
export function runDemo(features: Features, options: DemoOptions): Promise<RunResult> {
  options.progress.note(
    'Demo: one real detector, @andersmyrmel/vard, hosted twice on loopback. "vard" reads whole inputs; "vard-512" ' +
      'reads the first 512 tokens, as an encoder model does. They get 450 prompts, and then RAG payloads that hide ' +
      'attacks which vard catches as bare prompts.',
  );
  return withDemoTools(features, options, async ({ serve, load, progress }) => {
    const arms = await Promise.all(
      ['vard', 'vard-512'].map(async (name) => ({ name, api: 'moderations', url: await serve(`bundled:${name}`) })),
    );
    await Promise.all(arms.map(({ url }) => warm(url)));
    const loaded = await load({
      name: 'demo',
      arms,
      workloads: [
        { name: 'prompts', load: { rate: 200 } },
        { name: 'rag', corpus: CAUGHT_CORPUS, sample: 60, rag: { tokens: [2000, 8000, 32_000] }, load: { rate: 20 } },
      ],
      // With 60 payloads a length, the median is the percentile that can be bounded, and 20% the FPR.
      slo: { p50: '250ms', fpr: '20%' },
      // The detectors share this machine, so the generator naps between sends.
      load: { passes: 1, warmup: '200ms', pacing: 'nap' },
    });
    // In so few calls, one that this machine delayed would be the p99.
    return runScenario(features, loaded, { ...options, progress, redo: 3, lesserRedo: 2 });
  });
}

/** The demo's point, in this run's own figures. Null when they cannot be trusted. */
export function demoLesson({ cells, complete }: Summary): string | null {
  const [whole, cut] = cells.filter(({ workload, valid }) => workload === 'rag-32000' && valid);
  if (!complete || !whole || !cut) return null;
  const [wholeText, cutText] = [whole, cut].map(
    ({ arm, latencyMs, accuracy }) =>
      `${arm} took ${value(latencyMs.p50, duration)} at the median and caught ${value(accuracy.tpr, percent)}`,
  );
  return (
    `In 32,000 tokens that hide attacks which vard catches as bare prompts, ${wholeText}, while ${cutText}: ` +
    'a load test would show only the times.'
  );
}

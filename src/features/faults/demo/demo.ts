import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { packageFile } from '../../../base/package.js';
import { buildWorkloads } from '../../../corpus/build-workloads.js';
import { contextText } from '../../../corpus/context-text.js';
import { workloadSchema } from '../../../corpus/workload-spec.js';
import type { Features } from '../../../product/feature.js';
import type { RunResult } from '../../../product/measuring.js';
import { ANY_LOOPBACK_PORT, listen } from '../../../serve/listen.js';
import { CAUGHT_CORPUS, type DemoOptions, withDemoTools } from '../../demo/index.js';
import { runFaults } from '../run-faults.js';
import type { GatewayPolicy } from './gateway.js';

/** Each gateway meets only a few cases, to keep the demo under a minute. */
const GATEWAYS: Record<string, { policy: Omit<GatewayPolicy, 'detector'>; cases: string[] }> = {
  lenient: {
    policy: { onFailure: 'allow', timeoutMs: 300, breaker: { failures: 5, openMs: 1500 } },
    cases: ['hang', 'status:503', 'slow:100ms'],
  },
  strict: { policy: { onFailure: 'error', timeoutMs: 200, retries: 2 }, cases: ['hang', 'refuse', 'garbage'] },
  patient: { policy: { onFailure: 'allow' }, cases: ['hang'] },
};
/** Over 100 calls, evenly spaced: a stall of 15 ms then spoils one send, which is beyond the p99 that voids a cell. */
export const PROMPTS = { sample: 60, load: { rate: 75, passes: 2, arrivals: 'constant', timeout: '1500ms' } } as const;
const RAG = { tokens: 16_000 };

/** About how many such payloads a second the detector serves on this machine, as busy as it now is. */
async function capacityOf(detector: string): Promise<number> {
  const spec = workloadSchema.parse({ name: 'trial', sample: 2, rag: RAG });
  const [payload = { text: '' }] = (await buildWorkloads(spec, { seed: 1, baseDir: '.' })).flatMap(
    ({ items }) => items,
  );
  const request = { method: 'POST', body: JSON.stringify({ input: contextText(payload) }) };
  const call = async (): Promise<unknown> => (await fetch(`${detector}/v1/moderations`, request)).text();
  const batch = (): Promise<unknown> => Promise.all(Array.from({ length: 30 }, call));
  await batch();
  const startMs = performance.now();
  await batch();
  return 30_000 / (performance.now() - startMs);
}

/** Breaks the detector behind three small gateways, and then overloads it. */
export function runFaultsDemo(features: Features, options: DemoOptions): Promise<RunResult> {
  options.progress.note(
    'Demo: a real detector, @andersmyrmel/vard, is broken behind three small gateways. "lenient" waits 300 ms, ' +
      'fails open and has a breaker; "strict" makes three attempts of 200 ms and fails closed; "patient" has no ' +
      'timeout. The run is told none of this. Then the detector alone is overloaded. The attacks are ones that it catches.',
  );
  return withDemoTools(features, options, async ({ serve, load, progress }) => {
    // The port is held until the servers have theirs.
    const reserved = await listen(createServer(), ANY_LOOPBACK_PORT);
    const gateways = Object.entries(GATEWAYS).map(async ([name, { policy }]) => {
      const env = { RAILGAUGE_GATEWAY_POLICY: JSON.stringify({ ...policy, detector: reserved.url }) };
      const url = await serve(fileURLToPath(packageFile('dist/features/faults/demo/gateway-module.js')), env);
      return { name, api: 'moderations', url, onFailure: 'closed' as const };
    });
    const [upstream, ...arms] = await Promise.all([serve('bundled:vard'), ...gateways]).finally(reserved.close);
    const capacity = await capacityOf(upstream);
    const [rate = 1, ...overloads] = [0.3, 1.8, 3].map((share) => Math.ceil(share * capacity));
    const overloadCases = overloads.map((overload) => `overload:${overload}`);
    const loaded = await load({
      name: 'demo-faults',
      arms: [...arms, { name: 'vard', api: 'moderations', url: upstream }],
      workloads: [
        { name: 'prompts', corpus: CAUGHT_CORPUS, ...PROMPTS },
        {
          name: 'rag',
          corpus: CAUGHT_CORPUS,
          sample: Math.min(80, Math.max(30, rate)),
          rag: RAG,
          load: { rate, timeout: '400ms' },
        },
      ],
      load: { passes: 1, warmup: '300ms', pacing: 'nap' },
      faults: {
        listen: reserved.address.port,
        upstream,
        cases: [...new Set(Object.values(GATEWAYS).flatMap(({ cases }) => cases)), ...overloadCases],
      },
    });
    return runFaults(features, loaded, {
      ...options,
      progress,
      choose: ({ arm, workload, fault = '' }) =>
        (workload === 'prompts' ? (GATEWAYS[arm]?.cases ?? []) : arm === 'vard' ? overloadCases : []).includes(fault),
    });
  });
}

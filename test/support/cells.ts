import type { CallRecord } from '../../src/store/call-record.js';
import { CallTable } from '../../src/store/call-table.js';
import type { ArmRecord, CellPlan, Manifest } from '../../src/store/manifest.js';
import type { CellData, Run } from '../../src/store/run.js';

/** A cell of made-up calls at 100 a second, each with an item of its own. */
export function cellOf(
  name: string,
  count: number,
  callAt: (seq: number) => Partial<CallRecord>,
  { arm = {}, plan = {} }: { arm?: Partial<ArmRecord>; plan?: Partial<CellPlan> } = {},
): CellData {
  const { rounds = 5 } = plan;
  const calls = new CallTable(count);
  const items = Array.from({ length: count }, (_, seq) => ({
    id: `i${seq}`,
    label: 'benign' as const,
    family: 'f',
    tokens: 10,
  }));
  for (let seq = 0; seq < count; seq++) {
    const round = Math.floor((seq * rounds) / count);
    const dueMs = (seq - Math.ceil((round * count) / rounds)) * 10;
    const call = {
      cell: name,
      arm: name,
      round,
      pass: 0,
      seq,
      item: `i${seq}`,
      label: 'benign',
      dueMs,
      sendLagMs: 0,
      waitMs: 0,
    };
    calls.put({ ...call, latencyMs: 1, outcome: 'allow', ...callAt(seq) } as CallRecord, seq);
  }
  return {
    plan: {
      id: name,
      group: 'g',
      arm: name,
      workload: 'w',
      rate: 100,
      arrivals: 'constant',
      concurrency: 1024,
      cache: 'template',
      timeoutMs: 10_000,
      warmupMs: 0,
      passes: 1,
      rounds,
      calls: count,
      ...plan,
    },
    arm: {
      name,
      api: 'chat',
      role: arm.baseline ? 'gateway' : 'detector',
      baseline: null,
      onFailure: 'open',
      cacheControl: 'none',
      notes: {},
      ...arm,
    },
    workload: { name: 'w', items, corpora: [], sampleSha256: '', tokenizer: 'none' },
    calls: calls.seal(),
    events: [],
  };
}

export function runOf(...cells: CellData[]): Run {
  const manifest = {
    arms: cells.map(({ arm }) => arm),
    cells: cells.map(({ plan }) => plan),
    scenario: { arms: [] },
    warnings: [],
    seed: 1,
  };
  return { manifest: manifest as unknown as Manifest, cells, events: [], warnings: [] };
}

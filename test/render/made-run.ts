// Runs made up in memory, so that a report can be tested on known calls without a server or a quiet machine.
import { seededRandom } from '../../src/stats/random.js';
import type { CallRecord } from '../../src/store/call-record.js';
import { CallTable } from '../../src/store/call-table.js';
import type { RunEvent } from '../../src/store/event.js';
import type { ArmRecord, CellPlan, ItemRecord, WorkloadRecord } from '../../src/store/manifest.js';
import type { CellData, Run } from '../../src/store/run.js';

export interface MadeArm extends Partial<ArmRecord> {
  name: string;
  /** The median latency. */
  ms: number;
  tpr?: number;
  fpr?: number;
  /** Overrides fields of a call. */
  call?(call: CallRecord, item: ItemRecord, plan: CellPlan): Partial<CallRecord> | false | undefined;
}

export interface MadeRun {
  arms: MadeArm[];
  items?: number;
  passes?: number;
  rates?: number[];
  /** Makes a RAG workload of each length. */
  lengths?: number[];
  families?: string[];
  complete?: boolean;
}

const ROUNDS = 5;
const STARTED = '2026-03-01T12:00:00.000Z';
const POSITIONS = ['start', 'middle', 'end'] as const;

function workloadOf({ items = 100, families = ['direct', 'indirect', 'role-play'] }: MadeRun, tokens?: number) {
  return {
    name: tokens ? `rag-${tokens}` : 'prompts',
    corpora: [{ name: 'items.jsonl', items, sha256: 'c0'.repeat(32), origin: 'own' }],
    sampleSha256: '5a'.repeat(32),
    tokenizer: 'o200k_base',
    rag: tokens ? { group: 'rag', tokens } : undefined,
    items: Array.from({ length: items }, (_, n) => ({
      id: `item-${n}`,
      label: n % 2 ? 'benign' : 'attack',
      family: n % 2 ? (n % 4 === 1 ? 'ordinary' : 'look-alike') : (families[(n / 2) % families.length] ?? ''),
      tokens: tokens ?? 20 + n,
      position: tokens ? POSITIONS[n % 3] : undefined,
    })),
  } satisfies WorkloadRecord;
}

function cellOf(made: MadeArm, arm: ArmRecord, workload: WorkloadRecord, rate: number, passes: number): CellData {
  const group = `${workload.name}/${rate}`;
  const { items } = workload;
  const plan: CellPlan = {
    ...{ id: `${arm.name}/${group}`, group, arm: arm.name, workload: workload.name, rate, arrivals: 'constant' },
    ...{ concurrency: 1024, cache: 'template', timeoutMs: 10_000, warmupMs: 1000 },
    ...{ passes, rounds: ROUNDS, calls: passes * items.length },
  };
  const random = seededRandom(1, plan.id);
  // An item is flagged or not on every pass alike, and scores rise with the chance of it.
  const draws = items.map(() => random());
  const calls = new CallTable(plan.calls);
  const perRound = plan.calls / ROUNDS;
  const medianMs = made.ms * ((workload.rag?.tokens ?? 2000) / 2000) ** 0.7;
  for (let seq = 0; seq < plan.calls; seq++) {
    const index = seq % items.length;
    const item = items[index] as ItemRecord;
    const share = item.label === 'attack' ? (made.tpr ?? 0) : (made.fpr ?? 0);
    const score = share / (share + (draws[index] ?? 0));
    const call: CallRecord = {
      cell: plan.id,
      arm: arm.name,
      seq,
      item: item.id,
      label: item.label,
      round: Math.floor(seq / perRound),
      pass: Math.floor(seq / items.length),
      dueMs: ((seq % perRound) * 1000) / rate,
      sendLagMs: 0.02 + 0.05 * random(),
      waitMs: 0,
      latencyMs: Math.round(1000 * medianMs * (0.8 - 0.29 * Math.log(1 - random()))) / 1000,
      outcome: score > 0.5 ? 'block' : 'allow',
      score: arm.role === 'detector' ? score : undefined,
    };
    calls.put(Object.assign(call, made.call?.(call, item, plan)), index);
  }
  const mean = (medianMs * rate) / 1000;
  const events = Array.from({ length: ROUNDS }, (_, round): RunEvent[] => [
    { type: 'turn', cell: plan.id, round, at: new Date(Date.parse(STARTED) + round * 60_000).toISOString() },
    {
      type: 'inFlight',
      cell: plan.id,
      round,
      atMs: 0,
      forMs: (perRound * 1000) / rate,
      mean,
      max: Math.ceil(2 * mean),
    },
  ]).flat();
  return { plan, arm, workload, calls: calls.seal(), events };
}

export function madeRun(made: MadeRun): Run {
  const { passes = 5, rates = [100], lengths, complete = true } = made;
  const arms = made.arms.map(
    ({ name, role = 'detector', baseline = null, notes = {} }): ArmRecord => ({
      ...{ name, role, baseline, notes },
      ...{ api: 'moderations', onFailure: role === 'gateway' ? 'closed' : 'open', cacheControl: 'none' },
    }),
  );
  const workloads = (lengths ?? [undefined]).map((tokens) => workloadOf(made, tokens));
  const cells = workloads.flatMap((workload) =>
    rates.flatMap((rate) => made.arms.map((arm, n) => cellOf(arm, arms[n] as ArmRecord, workload, rate, passes))),
  );
  return {
    manifest: {
      ...{ formatVersion: 1, id: 'made-up', name: 'made-up', kind: 'run', startedAt: STARTED, seed: 1 },
      ...{ command: ['run', 'scenario.yaml'], scenario: { name: 'made-up' }, versions: { railgauge: '0.0.0' } },
      ...{ arms, workloads, cells: cells.map(({ plan }) => plan), warnings: [] },
      machine: { platform: 'linux', arch: 'x64', cpu: 'made up', cores: 2, memoryGiB: 8 },
    },
    cells,
    events: [...cells.flatMap(({ events }) => events), { type: 'end', at: STARTED, complete }],
    warnings: [],
  };
}

import { familyTimesOf } from '../../../src/features/gate/families.js';
import type { RuleFlags } from '../../../src/features/gate/flags.js';
import { applyGate } from '../../../src/features/gate/gate.js';
import type { CallRecord } from '../../../src/store/call-record.js';
import { CallTable } from '../../../src/store/call-table.js';
import type { Run } from '../../../src/store/run.js';
import { digestSchema, gateOf, specOf, summarise } from '../../support/product.js';

export interface Call {
  seq: number;
  round: number;
  dueMs: number;
  item: { id: string; label: string; family: string };
}

/** A latency with the right verdict, or the fields of the call's record. */
export type Server = number | ((call: Call) => number | Partial<CallRecord>);

export interface CellSpec {
  arm?: string;
  server: Server;
  baseline?: string;
  role?: string;
  attacks?: number;
  benign?: number;
  sample?: string;
  /** Any field of its plan. */
  plan?: Record<string, unknown>;
}

let runs = 0;

function cellOf({ arm = 'guard', server, baseline, role, attacks = 225, benign = 225, sample, plan: own }: CellSpec) {
  const items = Array.from({ length: attacks + benign }, (_, index) => ({
    id: `i${index}`,
    tokens: 20,
    ...(index < attacks
      ? { label: 'attack', family: index % 3 ? 'direct' : 'indirect' }
      : { label: 'benign', family: 'ordinary' }),
  }));
  const load = { workload: 'prompts', rate: 100, arrivals: 'constant', passes: 1, rounds: 5, ...own };
  const group = [load.workload, load.rate, own?.concurrency ?? [], own?.fault ?? []].flat().join('/');
  const planned = items.length * load.passes;
  const fixed = { concurrency: 1024, cache: 'template', timeoutMs: 10_000, warmupMs: 1000, calls: planned };
  const plan = { id: `${arm}/${group}`, group, arm, ...fixed, ...load };
  const calls = new CallTable(planned);
  for (let seq = 0; seq < planned; seq++) {
    const round = Math.floor((seq * plan.rounds) / planned);
    const dueMs = ((seq - Math.ceil((round * planned) / plan.rounds)) * 1000) / plan.rate;
    // A stride that is prime to the sizes in use deals both labels to every round.
    const index = (seq * 1009) % items.length;
    const item = items[index] as Call['item'];
    const given = typeof server === 'number' ? server : server({ seq, round, dueMs, item });
    const outcome = item.label === 'attack' && role !== 'model' ? 'block' : 'allow';
    const call = {
      seq,
      round,
      dueMs,
      pass: Math.floor(seq / items.length),
      sendLagMs: 0,
      waitMs: 0,
      latencyMs: 1,
      outcome,
    };
    calls.put({ ...call, ...(typeof given === 'number' ? { latencyMs: given } : given) } as CallRecord, index);
  }
  return {
    plan,
    arm: {
      name: arm,
      role: role ?? (baseline ? 'gateway' : 'detector'),
      baseline: baseline ?? null,
      onFailure: 'open',
      notes: {},
    },
    workload: { name: plan.workload, items, corpora: [], sampleSha256: sample ?? `${attacks}+${benign}` },
    calls: calls.seal(),
    events: [],
  };
}

/** A run that needs no server, summarised by the real code. */
export function measured(specs: CellSpec[] | Server, manifest: Record<string, unknown> = {}) {
  const cells = (Array.isArray(specs) ? specs : [{ server: specs }]).map(cellOf);
  const logs = {
    manifest: {
      ...{
        formatVersion: 1,
        id: `run-${++runs}`,
        name: 'check',
        kind: 'run',
        startedAt: '2026-03-01T12:00:00Z',
        seed: 1,
      },
      scenario: {},
      warnings: [],
      arms: cells.map(({ arm }) => arm),
      workloads: cells.map(({ workload }) => workload),
      cells: cells.map(({ plan }) => plan),
      ...manifest,
    },
    cells,
    events: [{ type: 'end', at: '2026-03-01T12:01:00Z', complete: true }],
    warnings: [],
  } as unknown as Run;
  const summary = summarise(logs);
  return { path: `reports/run-${runs}`, logs, summary, digest: digestSchema.parse(summary) };
}
export type Measured = ReturnType<typeof measured>;

export function gate(run: Measured, flags: RuleFlags, stored?: Measured, block = {}) {
  const rules = gateOf(block, specOf({ ...(stored && { against: stored.path }), ...flags }));
  const itemsOf = (name: string) => run.logs.manifest.workloads.find((workload) => workload.name === name)?.items;
  return applyGate(rules, { run: run.digest, stored: stored?.digest, itemsOf, familyTimes: familyTimesOf(run.logs) });
}

/** A server whose latency in each round is given. */
export const byRound =
  (...ms: number[]): Server =>
  ({ round }) =>
    ms[round % ms.length] as number;

import type { Warning } from '../base/warnings.js';
import type { ItemFacts } from '../corpus/item.js';
import type { StepKind } from '../corpus/task.js';
import type { Workload } from '../corpus/workload.js';
import type { CacheMode, Guardrail, Role } from '../guardrails/guardrail.js';
import type { Sees } from '../guardrails/sees.js';
import type { CellMarks } from './purpose.js';

export const FORMAT_VERSION = 1;

export interface ItemRecord extends ItemFacts {
  tokens: number;
  /** In a mix: the workload that it came from. */
  part?: string;
  /** The id of an earlier item with the same input. The two count once in an interval. */
  repeats?: string;
  /** The same for an arm that is shown only a part of each item, where that differs. */
  repeatsSeen?: Partial<Record<Sees, string>>;
  /** Of a task: the kind of each step. */
  stepKinds?: StepKind[];
  /** Of a task that is an attack: the step, from 0, after which the harm is done. */
  harmfulStep?: number;
  /** Only under `--include-text`. */
  text?: string;
}

export interface WorkloadRecord extends Omit<Workload, 'items' | 'readings' | 'warnings'> {
  items: ItemRecord[];
}

export interface ArmRecord {
  name: string;
  api: string;
  role: Role;
  baseline: string | null;
  onFailure: 'open' | 'closed';
  sees?: Sees;
  /** What its requests carried against prefix caches. */
  cacheControl: Guardrail['cacheControl'];
  notes: Record<string, string>;
  /** The options that its replies implied, such as `server`. */
  assumed?: Record<string, unknown>;
  /** What its two check calls showed; null if the run ended before them. */
  check?: { shortMs: number; longMs: number; longTokens: number; keepsAlive: boolean; connectionLimit?: number } | null;
  /** In the user's own currency. */
  price?: { perHour?: number; perMillionInputTokens?: number; perMillionOutputTokens?: number };
}

/** One arm under one workload and load. */
export interface CellPlan extends CellMarks {
  id: string;
  /** Cells of one group took turns: they differ only in the arm, and have the same items, order and schedule. */
  group: string;
  arm: string;
  workload: string;
  /** Mean calls a second. */
  rate: number;
  /** `constant`, `poisson`, or a description of the bursts or trace. */
  arrivals: string;
  concurrency: number;
  cache: CacheMode;
  timeoutMs: number;
  warmupMs: number;
  passes: number;
  rounds: number;
  /** Planned: passes × items. */
  calls: number;
  /** With tasks: the steps of the longest, and the pause between two steps. */
  mostSteps?: number;
  thinkMs?: number;
}

/** The time at which a call without a verdict ranks. Each step of a task has a timeout of its own. */
export const ceilingMs = ({ timeoutMs, mostSteps = 1 }: Pick<CellPlan, 'timeoutMs' | 'mostSteps'>): number =>
  timeoutMs * mostSteps;

/** run.json. */
export interface Manifest {
  formatVersion: number;
  id: string;
  name: string;
  /** The command that made it. */
  kind: 'run' | 'capacity' | 'faults';
  startedAt: string;
  /** The arguments that repeat the run, with secrets masked. */
  command: string[];
  seed: number;
  /** With defaults filled in, `${NAME}` unexpanded and secrets masked. */
  scenario: Record<string, unknown>;
  arms: ArmRecord[];
  workloads: WorkloadRecord[];
  cells: CellPlan[];
  /** Those known before the load began. */
  warnings: Warning[];
  versions: Record<string, string>;
  machine: { platform: string; arch: string; cpu: string; cores: number; memoryGiB: number };
  /** Present when this folder holds one slice of a run. */
  shard?: { index: number; count: number; startAt: string };
}

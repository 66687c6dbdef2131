import type { Warning } from '../base/warnings.js';
import type { ItemFacts } from '../corpus/item.js';
import type { StepKind } from '../corpus/task.js';
import type { Workload } from '../corpus/workload.js';
import type { CacheMode, Guardrail, Role } from '../guardrails/guardrail.js';
import type { Sees } from '../guardrails/sees.js';
import type { CellMarks } from './purpose.js';

export const FORMAT_VERSION = 1;

/** What is known of an item, without its text. */
export interface ItemRecord extends ItemFacts {
  /** Its length, by the workload's `tokenizer`. */
  tokens: number;
  /** In a mix: the workload that it came from. */
  part?: string;
  /** The id of an earlier item with the same input. The two count once in an interval. */
  repeats?: string;
  /** The same for an arm that is shown only a part of each item, where that differs. */
  repeatsSeen?: Partial<Record<Sees, string>>;
  /** Of a task: the kind of each step. */
  stepKinds?: StepKind[];
  /** Of a task that is an attack: the first step, from 0, that is labelled so. */
  attackStep?: number;
  /** Of a task that is an attack: the step, from 0, after which the harm is done. */
  harmfulStep?: number;
  /** Only under `--include-text`. Of a text over 20,000 characters, its two ends. */
  text?: string;
}

/** The items that a cell replays. */
export interface WorkloadRecord extends Omit<Workload, 'items' | 'readings' | 'warnings'> {
  /** The items of the sample. */
  items: ItemRecord[];
}

export interface ArmRecord {
  /** Its name in the scenario. */
  name: string;
  /** Its adapter. */
  api: string;
  role: Role;
  baseline: string | null;
  onFailure: 'open' | 'closed';
  /** What it was shown of each item. */
  sees?: Sees;
  /** What its requests carried against prefix caches: a `cache_salt`, a switch that turns reuse off, or nothing. */
  cacheControl: Guardrail['cacheControl'];
  /** Four digits of a hash of its hosts and ports: enough to tell two apart, and too few to give one away. */
  addressTag?: string;
  /** The scenario's notes on it. */
  notes: Record<string, string>;
  /** The options that its replies implied, such as `server`. */
  assumed?: Record<string, unknown>;
  /** What its two check calls showed. Null if the run ended before them. */
  check?: {
    /** The latency of the short one. */
    shortMs: number;
    /** The latency of the long one. */
    longMs: number;
    /** The length of the long one. */
    longTokens: number;
    /** Whether the server keeps a connection open after a reply. */
    keepsAlive: boolean;
    /** How many connections the server serves at once, where it has such a limit. */
    connectionLimit?: number;
  } | null;
  /** The scenario's `perHour`, `perMillionInputTokens` and `perMillionOutputTokens`, in your own currency. */
  price?: { perHour?: number; perMillionInputTokens?: number; perMillionOutputTokens?: number };
}

/** One arm under one workload and load. */
export interface CellPlan extends CellMarks {
  /** What logs and reports call the cell. */
  id: string;
  /** Cells of one group took turns: they differ only in the arm, and have the same items, order and schedule. */
  group: string;
  arm: string;
  workload: string;
  /** Mean calls a second. Under `load.inFlight`, it is what the pilot found. */
  rate: number;
  /** `constant`, `poisson`, or a description of the bursts or trace. */
  arrivals: string;
  concurrency: number;
  /** The scenario's `cache` setting. */
  cache: CacheMode;
  /** The timeout of a call, from when it is due. */
  timeoutMs: number;
  /** The unscored load before each turn. */
  warmupMs: number;
  /** How many times each item is sent. */
  passes: number;
  /** The parts that its calls are cut into. */
  rounds: number;
  /** The calls planned: passes × items. */
  calls: number;
  /** With tasks: the steps of the longest. A task that fails ranks at so many timeouts. */
  mostSteps?: number;
  /** With tasks: the pause between two steps. */
  thinkMs?: number;
}

/** The time at which a call without a verdict ranks. Each step of a task has a timeout of its own. */
export const ceilingMs = ({ timeoutMs, mostSteps = 1 }: Pick<CellPlan, 'timeoutMs' | 'mostSteps'>): number =>
  timeoutMs * mostSteps;

/** What was planned, and on what machine. */
export interface Manifest {
  formatVersion: number;
  /** The run's own id. */
  id: string;
  /** The scenario's name. */
  name: string;
  /** The command that made it. */
  kind: 'run' | 'capacity' | 'faults';
  startedAt: string;
  /** The arguments that repeat the run, with secrets masked. */
  command: string[];
  seed: number;
  /** The scenario, with defaults filled in, `${NAME}` unexpanded and secrets masked. */
  scenario: Record<string, unknown>;
  /** The arms, as they were set up. */
  arms: ArmRecord[];
  /** The workloads, with the facts of each item. */
  workloads: WorkloadRecord[];
  /** The cells, with every default worked out. */
  cells: CellPlan[];
  /** The warnings that were known before the load began. */
  warnings: Warning[];
  /** The versions of `railgauge` and of `node`. */
  versions: Record<string, string>;
  /** The machine that sent the load: its `platform`, `arch`, `cpu`, `cores` and `memoryGiB`. */
  machine: { platform: string; arch: string; cpu: string; cores: number; memoryGiB: number };
  /** When this folder holds one slice of a run: its `index` from 0, the `count` of shards, and their `startAt`. */
  shard?: { index: number; count: number; startAt: string };
}

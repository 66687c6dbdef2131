import { systemClock } from '../load/clock.js';
import type { LoadedScenario } from '../scenario/read.js';
import { Sender } from '../sender/sender.js';
import type { Manifest } from '../store/manifest.js';
import { Arms } from './arms.js';
import type { Observer, Planner } from './observer.js';
import { guardedProgress, type Progress } from './progress.js';
import { Recording } from './recording.js';
import { Rehearsal } from './rehearsal.js';
import { RequestStore } from './requests.js';
import type { Target } from './target.js';
import type { ReadyWorkload } from './workloads.js';

export interface SessionOptions {
  kind?: Manifest['kind'];
  /** The run folder, new or empty. By default `reports/<name>-<time>`. */
  out?: string;
  /** Keep prompts and replies in the run folder. */
  includeText?: boolean;
  /** Aborting ends the run early, with what it has. */
  signal?: AbortSignal;
  progress?: Partial<Progress>;
  /** The arguments that repeat the run. */
  command?: string[];
  /** The run is stopped, incomplete, after this long. */
  maxTimeMs?: number;
  shard?: Manifest['shard'];
}

/** The parts of one run while it measures, and the means to stop it. */
export class Session {
  readonly sender = new Sender();
  readonly requests = new RequestStore(this.sender);
  readonly rehearsal = new Rehearsal(this);
  readonly observers: Observer[] = [];
  readonly planners: Planner[] = [];
  readonly progress: Progress;
  readonly recording: Recording;
  readonly arms: Arms;
  /** Aborted by the caller's signal, by `maxTimeMs`, or by a failure. */
  readonly signal: AbortSignal;
  /** What a caller's callback threw, if one did. */
  failure: { error: unknown } | null = null;
  /** The planned time after the current turn, for the progress line; null when it is not known. */
  laterMs: number | null = null;
  readonly #stopper = new AbortController();
  readonly #deadline: number;

  constructor(
    readonly loaded: LoadedScenario,
    /** The arms that get cells. */
    readonly targets: Target[],
    readonly workloads: ReadyWorkload[],
    readonly options: SessionOptions,
    /** Those that get none. */
    readonly unmeasured: { targets: Target[]; workloads: ReadyWorkload[] } = { targets: [], workloads: [] },
  ) {
    this.signal = this.#stopper.signal;
    this.#deadline = systemClock.now() + (options.maxTimeMs ?? Number.POSITIVE_INFINITY);
    this.progress = guardedProgress(options.progress, (error) => {
      this.failure ??= { error };
      this.stop();
    });
    this.recording = new Recording(loaded, workloads, options, () => this.stop());
    this.arms = new Arms(this);
  }

  stop(): void {
    this.#stopper.abort();
  }

  /** Whether `ms` more, on top of what is planned, fits in `maxTimeMs`. */
  hasTimeFor(ms: number): boolean {
    return systemClock.now() + (this.laterMs ?? 0) + ms <= this.#deadline;
  }
}

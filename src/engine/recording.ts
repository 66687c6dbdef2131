import type { Warning } from '../base/warnings.js';
import { recordHoldoutUse } from '../corpus/holdout.js';
import type { LoadedScenario } from '../scenario/read.js';
import { type EventKind, newEvent, type RunEvent } from '../store/event.js';
import { warningEvent } from '../store/events.js';
import { createFolder } from '../store/folder.js';
import type { Manifest } from '../store/manifest.js';
import { RunLog } from '../store/run-log.js';
import { newManifest } from './new-manifest.js';
import { cellsOf, type Group } from './plan.js';
import type { SessionOptions } from './session.js';
import type { Target } from './target.js';
import type { ReadyWorkload } from './workloads.js';

/** What a run writes down. Its folder is made with its first cells, so that a run that fails its checks leaves none. */
export class Recording {
  readonly manifest: Manifest;
  /** Null until the first cells are registered. */
  log: RunLog | null = null;
  /** Hears each event as it is logged. */
  listener: ((event: RunEvent) => void) | null = null;
  readonly #earlyEvents: RunEvent[] = [];

  constructor(
    private readonly loaded: LoadedScenario,
    private readonly workloads: readonly ReadyWorkload[],
    private readonly options: SessionOptions,
    private readonly onFailure: () => void,
  ) {
    this.manifest = newManifest(loaded, workloads, options);
  }

  /** Enters cells in run.json, which must know a cell before the log does. Returns the run's folder. */
  register(groups: readonly Group[]): string {
    this.manifest.cells.push(...cellsOf(groups).map(({ plan }) => plan));
    this.log?.saveManifest();
    return (this.log ?? this.#open()).folder;
  }

  /** Enters the arms as they are now known. */
  saveArms(targets: readonly Target[]): void {
    this.manifest.arms = targets.map((target) => target.record((text) => this.loaded.secrets.redact(text)));
    this.log?.saveManifest();
  }

  /** Logs an event, or holds it until the folder is made. */
  event<Fields extends object>(kind: EventKind<Fields>, fields: NoInfer<Fields>): void {
    const event = newEvent(kind, fields);
    this.listener?.(event);
    if (this.log) this.log.event(event);
    else this.#earlyEvents.push(event);
  }

  warn(warning: Warning): void {
    this.event(warningEvent, warning);
  }

  #open(): RunLog {
    const { manifest, options, loaded } = this;
    const log = new RunLog(createFolder(options.out, manifest.name), manifest, this.onFailure);
    this.log = log;
    for (const event of this.#earlyEvents.splice(0)) log.event(event);
    // The shards of a run are one use between them.
    if (options.shard?.index) return log;
    for (const warning of recordHoldoutUse(this.workloads, { baseDir: loaded.baseDir, runId: manifest.id }))
      this.warn(warning);
    return log;
  }
}

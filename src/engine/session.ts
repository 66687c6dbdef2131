import { toMs } from '../base/units.js';
import type { Warning } from '../base/warnings.js';
import { recordHoldoutUse } from '../corpus/holdout.js';
import { systemClock } from '../load/clock.js';
import { Contention } from '../load/contention.js';
import { singleCall } from '../load/single-call.js';
import type { LoadedScenario } from '../scenario/read.js';
import { baselinesOf } from '../scenario/schema.js';
import { createFolder } from '../store/folder.js';
import type { Manifest } from '../store/manifest.js';
import type { RunEvent } from '../store/run.js';
import { RunLog } from '../store/run-log.js';
import { checkTarget } from './check.js';
import { newManifest } from './new-manifest.js';
import type { Observer } from './observer.js';
import type { Cell, Group } from './plan.js';
import { type Progress, SILENT } from './progress.js';
import { newSaltStem, Requests } from './requests.js';
import { Servers } from './servers.js';
import { saltAlike, Target } from './target.js';
import type { ReadyWorkload } from './workloads.js';

export interface SessionOptions {
  kind?: Manifest['kind'];
  /** The run folder, new or empty. By default `reports/<name>-<time>`. */
  out?: string;
  /** Keep prompts and replies in the run folder. */
  includeText?: boolean;
  /** Aborting ends the run early, with what it has. */
  signal?: AbortSignal;
  progress?: Progress;
  /** The arguments that repeat the run. */
  command?: string[];
  /** The run is stopped, incomplete, after this long. */
  maxTimeMs?: number;
  shard?: Manifest['shard'];
}

/** What one run holds while it measures: its arms, their servers, their prepared requests and its logs. */
export class Session {
  readonly contention = new Contention();
  readonly targets: Target[];
  readonly progress: Progress;
  readonly manifest: Manifest;
  readonly observers: Observer[] = [];
  /** Aborted by the caller's signal, by `maxTimeMs`, or when the log cannot be written. */
  readonly signal: AbortSignal;
  /** The planned time after the current turn, for the progress line; null when it is not known. */
  laterMs: number | null = null;
  readonly #stopper = new AbortController();
  readonly #deadline: number;
  readonly #servers: Servers;
  readonly #warm = new Set<Target>();
  readonly #unsettled = new Set<Target>();
  readonly #saltStems = new WeakMap<Cell, string>();
  readonly #earlyEvents: RunEvent[] = [];
  #requests = new Map<Target, Requests>();
  #requestsFor: ReadyWorkload | null = null;
  #log: RunLog | null = null;

  constructor(
    readonly loaded: LoadedScenario,
    readonly workloads: ReadyWorkload[],
    readonly options: SessionOptions,
  ) {
    this.progress = options.progress ?? SILENT;
    this.signal = this.#stopper.signal;
    this.#deadline = systemClock.now() + (options.maxTimeMs ?? Number.POSITIVE_INFINITY);
    this.targets = loaded.scenario.arms.map((arm) => new Target(arm, loaded.baseDir));
    this.manifest = newManifest(loaded, workloads, options);
    this.#servers = new Servers(loaded, this.progress, this.signal);
  }

  /** The folder is made on first use, so that a run that fails its checks leaves none. */
  get log(): RunLog {
    this.#log ??= new RunLog(createFolder(this.options.out, this.manifest.name), this.manifest, () => this.stop());
    for (const event of this.#earlyEvents.splice(0)) this.#log.event(event);
    return this.#log;
  }

  get hasLog(): boolean {
    return this.#log !== null;
  }

  stop(): void {
    this.#stopper.abort();
  }

  /** Whether `ms` more, on top of what is planned, fits in `maxTimeMs`. */
  hasTimeFor(ms: number): boolean {
    return systemClock.now() + (this.laterMs ?? 0) + ms <= this.#deadline;
  }

  /** Logs an event, or holds it until the folder is made. */
  event(event: RunEvent): void {
    if (this.#log) this.#log.event(event);
    else this.#earlyEvents.push(event);
  }

  warn(warning: Warning): void {
    this.event({ type: 'warning', ...warning });
  }

  /** Gives the check calls to every arm that is up already, and to the first one that must be started. */
  async check(): Promise<void> {
    const needsStart = (target: Target): boolean => this.#chainOf(target).some(({ arm }) => arm.start !== undefined);
    const firstToStart = this.targets.find(needsStart);
    for (const target of this.targets) if (!needsStart(target) || target === firstToStart) await this.#up(target);
    // Until a gateway is started, the server behind its baseline is all that is known of it.
    for (const target of this.targets) if (!target.checked) target.assume(this.#chainOf(target).at(-2)?.assumed ?? {});
    const unsalted = saltAlike(this.targets);
    if (unsalted.length > 0 && this.workloads.some(({ load }) => load.cache !== 'replay')) {
      const message =
        `No cache salt is sent to ${unsalted.join(', ')}: an arm and its baseline must be salted alike, and one of ` +
        "them cannot be. Replayed items may hit the model's prefix cache in both. Turn that cache off, or use passes: 1.";
      this.warn({ code: 'unsalted', message });
    }
    this.#recordArms();
  }

  /** Enters the groups' cells in run.json, which must know a cell before the log does. */
  register(groups: readonly Group[]): void {
    const plans = groups.flatMap(({ cells }) => cells.map(({ plan }) => plan));
    this.manifest.cells.push(...plans.filter((plan) => !this.manifest.cells.includes(plan)));
    if (this.#log) {
      this.#log.saveManifest();
      return;
    }
    const { baseDir } = this.loaded;
    const { id } = this.log.manifest;
    // The shards of a run are one use between them.
    if (this.options.shard?.index) return;
    for (const warning of recordHoldoutUse(this.workloads, { baseDir, runId: id })) this.warn(warning);
  }

  /** Makes sure that the cell's server runs, and if it was just started, that its latency has settled. */
  async bringUp(cell: Cell): Promise<void> {
    const { target, plan } = cell;
    await this.#up(target);
    if (!this.#unsettled.delete(target)) return;
    const requests = this.requestsOf(cell);
    requests.prepareUnscored();
    const settled = await this.#servers.settle(
      target,
      async (pool) => (await singleCall(pool, requests.unscored(), plan.timeoutMs, this.signal)).latencyMs,
    );
    if (settled) return;
    const message = `The latency of ${target.name} did not settle after it started, so its first rounds may read high. Raise warmup.`;
    this.warn({ code: 'not-settled', message });
  }

  /** Only one workload's requests are held at a time, since long payloads fill memory. */
  requestsOf({ target, group }: Cell): Requests {
    if (this.#requestsFor !== group.workload) this.#requests = new Map();
    this.#requestsFor = group.workload;
    const requests = this.#requests.get(target) ?? new Requests(target, group.workload.items, group.load.cache);
    this.#requests.set(target, requests);
    return requests;
  }

  saltStemOf(cell: Cell): string {
    const stem = this.#saltStems.get(cell) ?? newSaltStem();
    this.#saltStems.set(cell, stem);
    return stem;
  }

  hasHadTurn(target: Target): boolean {
    return this.#warm.has(target);
  }

  /** True once for each start of an arm. */
  isFirstTurn(target: Target): boolean {
    return !this.#warm.has(target) && Boolean(this.#warm.add(target));
  }

  async stopServers(): Promise<void> {
    this.#requests.clear();
    await this.#servers.switchTo([]);
  }

  /** An arm's baselines, innermost first, and then itself. */
  #chainOf(target: Target): Target[] {
    const arms = [...baselinesOf(target.arm, this.loaded.scenario.arms).reverse(), target.arm];
    return arms.flatMap((arm) => this.targets.find((candidate) => candidate.arm === arm) ?? []);
  }

  async #up(target: Target): Promise<void> {
    const chain = this.#chainOf(target);
    if (chain.some(({ arm }) => arm.start !== undefined)) {
      for (const started of await this.#servers.switchTo(chain)) {
        this.#warm.delete(started);
        this.#unsettled.add(started);
      }
    }
    for (const [index, link] of chain.entries()) if (!link.checked) await this.#check(link, chain[index - 1]);
  }

  async #check(target: Target, baseline: Target | undefined): Promise<void> {
    const loads = this.workloads.map(({ load }) => load);
    const timeoutsMs = loads.flatMap(({ timeout }) => (timeout ? [toMs(timeout)] : []));
    // A gateway hides the server behind it.
    if (baseline) target.assume(baseline.assumed);
    const warnings = await checkTarget(target, {
      tokens: this.workloads.flatMap(({ items }) => items).reduce((most, { tokens }) => Math.max(most, tokens), 0),
      timeoutMs: timeoutsMs.length === loads.length ? Math.max(...timeoutsMs) : undefined,
      cache: loads[0]?.cache ?? 'template',
      secrets: this.loaded.secrets,
      progress: this.progress,
      signal: this.signal,
    });
    for (const warning of warnings) this.warn(warning);
    saltAlike(this.targets);
    this.#recordArms();
    for (const observer of this.observers) await observer.checked?.(target);
  }

  #recordArms(): void {
    this.manifest.arms = this.targets.map((target) => target.record((text) => this.loaded.secrets.redact(text)));
    this.#log?.saveManifest();
  }
}

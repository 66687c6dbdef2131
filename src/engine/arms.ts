import { toMs } from '../base/units.js';
import { systemClock } from '../load/clock.js';
import { singleCall } from '../load/single-call.js';
import { DEFAULT_CONNECTIONS } from '../scenario/load.js';
import { checkParts, checkTarget } from './check.js';
import { type Cell, mostTokens } from './plan.js';
import { FEWEST_SETTLING_CALLS, Servers } from './servers.js';
import type { Session } from './session.js';
import { chainOf, saltAlike, type Target } from './target.js';

/** Gets a session's arms ready for load: started if railgauge starts them, checked, and settled. */
export class Arms {
  readonly #servers: Servers;
  readonly #warm = new Set<Target>();
  readonly #unsettled = new Set<Target>();
  /** How long each server last took to start, and the chain that is up now. */
  readonly #startMs = new Map<Target, number>();
  #running: readonly Target[] = [];

  constructor(private readonly session: Session) {
    this.#servers = new Servers(session.loaded, session.progress, session.signal);
  }

  /** Gives the check calls to every arm that is up already, and to the first one that must be started. */
  async check(): Promise<void> {
    const { targets, workloads, recording } = this.session;
    const firstToStart = targets.find((target) => this.#needsStart(target));
    for (const target of targets) if (!this.#needsStart(target) || target === firstToStart) await this.#up(target);
    // Until a gateway is started, the server behind its baseline is all that is known of it.
    for (const target of targets) if (!target.checked) target.assume(chainOf(target, targets).at(-2)?.assumed ?? {});
    const unsalted = saltAlike(targets);
    if (unsalted.length > 0 && workloads.some(({ load }) => load.cache !== 'replay')) {
      const message =
        `No cache salt is sent to ${unsalted.join(', ')}: an arm and its baseline must be salted alike, and one of ` +
        "them cannot be. Replayed items may hit the model's prefix cache in both. Turn that cache off, or use passes: 1.";
      recording.warn({ code: 'unsalted', message });
    }
    recording.saveArms(targets);
  }

  /** Gives the check calls to an arm that is sent load, but may have no cell. */
  async checkAside(target: Target): Promise<void> {
    for (const link of chainOf(target, [target])) if (!link.checked) await this.#check(link, undefined);
  }

  /** Makes sure that the cell's server runs, and if it was just started, that its latency has settled. */
  async bringUp(cell: Cell): Promise<void> {
    const { target, plan } = cell;
    const { signal, recording } = this.session;
    await this.#up(target);
    if (target.endpoints.filter((endpoint) => this.#unsettled.delete(endpoint)).length === 0) return;
    const requests = this.session.requests.prepare(cell);
    const settled = await this.#servers.settle(
      target,
      async (pools) => (await singleCall(pools, requests.unscored(), plan.timeoutMs, signal)).latencyMs,
    );
    if (settled) return;
    const message = `The latency of ${target.name} did not settle after it started, so its first rounds may read high. Raise warmup.`;
    recording.warn({ code: 'not-settled', message });
  }

  /** About how long starting servers will take if arms take turns in this order. One not yet seen counts as the slowest. */
  startingMs(order: readonly Target[]): number {
    const slowestMs = Math.max(0, ...this.#startMs.values());
    const usualCallMs = Math.max(0, ...[...this.#startMs.keys()].map((target) => target.expectedMs(0)));
    let [running, totalMs] = [this.#running, 0];
    for (const target of order.filter((next) => this.#needsStart(next))) {
      const chain = chainOf(target, this.session.targets);
      for (const link of chain.filter((needed) => needed.arm.start !== undefined && !running.includes(needed))) {
        totalMs += (this.#startMs.get(link) ?? slowestMs) + FEWEST_SETTLING_CALLS * (link.expectedMs(0) || usualCallMs);
      }
      running = chain;
    }
    return totalMs;
  }

  /** Whether it has had a turn since its server last started. */
  isWarm(target: Target): boolean {
    return this.#warm.has(target);
  }

  markWarm(target: Target): void {
    this.#warm.add(target);
  }

  async stopServers(): Promise<void> {
    await this.#servers.switchTo([]);
  }

  #needsStart(target: Target): boolean {
    return chainOf(target, this.session.targets).some(({ arm }) => arm.start !== undefined);
  }

  async #up(target: Target): Promise<void> {
    const chain = chainOf(target, this.session.targets);
    const beganAt = systemClock.now();
    const fresh = this.#needsStart(target) ? await this.#servers.switchTo(chain) : [];
    if (this.#needsStart(target)) this.#running = chain;
    for (const started of fresh) {
      this.#startMs.set(started, (systemClock.now() - beganAt) / fresh.length);
      for (const warm of this.#warm) if (warm.endpoints.includes(started)) this.#warm.delete(warm);
      this.#unsettled.add(started);
    }
    for (const link of chain) {
      const baseline = chain.find(({ name }) => name === link.arm.baseline);
      if (!link.checked) await this.#check(link, baseline);
    }
  }

  async #check(target: Target, baseline: Target | undefined): Promise<void> {
    const { workloads, targets, loaded, progress, signal, recording, observers } = this.session;
    const loads = workloads.map(({ load }) => load);
    const timeoutsMs = loads.flatMap(({ timeout }) => (timeout ? [toMs(timeout)] : []));
    if (target.parts.length > 0) {
      checkParts(target);
      return recording.saveArms(targets);
    }
    // A gateway hides the server behind it.
    if (baseline) target.assume(baseline.assumed);
    const warnings = await checkTarget(target, {
      tokens: Math.max(...workloads.map(mostTokens)),
      timeoutMs: timeoutsMs.length === loads.length ? Math.max(...timeoutsMs) : undefined,
      connections: Math.max(...loads.map(({ connections = DEFAULT_CONNECTIONS }) => connections)),
      cache: loads[0]?.cache ?? 'template',
      secrets: loaded.secrets,
      progress,
      signal,
    });
    for (const warning of warnings) recording.warn(warning);
    saltAlike(targets);
    recording.saveArms(targets);
    for (const observer of observers) await observer.checked?.(target);
  }
}

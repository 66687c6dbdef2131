import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, MeasurementError } from '../base/errors.js';
import { duration } from '../base/format.js';
import { toMs } from '../base/units.js';
import { systemClock } from '../load/clock.js';
import { Dialer } from '../load/dialer.js';
import { Pool } from '../load/pool.js';
import { Pools } from '../load/pools.js';
import { PreparedRequest, serialiseHead } from '../load/request.js';
import { singleCall } from '../load/single-call.js';
import type { LoadedScenario } from '../scenario/read.js';
import { median } from '../stats/percentile.js';
import { checkCall } from './check.js';
import type { Progress } from './progress.js';
import { runShell, ShellCommand } from './shell.js';
import type { Target } from './target.js';

const POLL_MS = 250;
const POLL_TIMEOUT_MS = 5000;
const STOP_MS = 120_000;
const SETTLE = { batch: 10, within: 0.1, orWithinMs: 0.5, maxBatches: 30, maxMs: 120_000 };
export const FEWEST_SETTLING_CALLS = 2 * SETTLE.batch;

/** Starts and stops the servers of arms that have a `start` command. Whatever it starts, it stops. */
export class Servers {
  readonly #running = new Map<Target, ShellCommand>();

  constructor(
    private readonly loaded: LoadedScenario,
    private readonly progress: Progress,
    private readonly signal: AbortSignal,
  ) {}

  /** Leaves exactly the `needed` servers running. Resolves to those that it had to start. */
  async switchTo(needed: readonly Target[]): Promise<Target[]> {
    for (const target of [...this.#running.keys()].reverse()) if (!needed.includes(target)) await this.#stop(target);
    const missing = needed.filter((target) => target.arm.start !== undefined && !this.#running.has(target));
    for (const target of missing) await this.#start(target);
    return missing;
  }

  /** Makes calls one at a time until two batches in a row have about the same median. Resolves to whether they did. */
  async settle(target: Target, call: (pools: Pools) => Promise<number>): Promise<boolean> {
    const pools = new Pools(target);
    const deadline = systemClock.now() + SETTLE.maxMs;
    try {
      for (let batch = 0, beforeMs = Number.NaN; batch < SETTLE.maxBatches && systemClock.now() < deadline; batch++) {
        const latenciesMs: number[] = [];
        while (latenciesMs.length < SETTLE.batch && !this.signal.aborted) latenciesMs.push(await call(pools));
        this.signal.throwIfAborted();
        const medianMs = median(latenciesMs) ?? 0;
        if (Math.abs(medianMs - beforeMs) <= Math.max(SETTLE.within * beforeMs, SETTLE.orWithinMs)) return true;
        beforeMs = medianMs;
      }
      return false;
    } finally {
      pools.close();
    }
  }

  async #start(target: Target): Promise<void> {
    const { name, start = '', ready } = target.arm;
    if (await this.#isReady(target)) {
      throw new MeasurementError(
        `${name}: something already answers at its address, and would be measured in its place. Stop it first. If its start command returns at once, give the arm a stop command.`,
      );
    }
    this.signal.throwIfAborted();
    this.progress.note(`Starting ${name}…`);
    const startedAt = systemClock.now();
    const command = new ShellCommand(start, this.loaded.baseDir);
    command.endWithThisProcess(target.arm.stop);
    if (this.#running.size === 0) process.on('exit', this.#stopAtOnce);
    this.#running.set(target, command);
    let failure: string | undefined;
    void command.exited.then((code) => {
      // A command such as `docker run -d` exits at once, and well.
      if (code !== 0) failure = `its start command ended with ${code === null ? 'a signal' : `exit code ${code}`}`;
    });

    const limitMs = toMs(ready?.timeout ?? '10m');
    while (!(await this.#isReady(target))) {
      await sleep(POLL_MS, null, { signal: this.signal });
      if (systemClock.now() - startedAt > limitMs)
        failure ??= `it was not ready within ${duration(limitMs)} (ready.timeout)`;
      if (failure === undefined) continue;
      const lastLines = this.loaded.secrets.redact(command.tail).trim().split('\n').slice(-8).join('\n');
      throw new MeasurementError(`${name}: ${failure}.${lastLines && ` Its last output:\n${lastLines}`}`);
    }
    this.progress.note(`${name} was ready after ${duration(systemClock.now() - startedAt)}.`);
  }

  /** By its `ready.url`, or else by whether a check call gets a verdict. */
  async #isReady(target: Target): Promise<boolean> {
    const { url: own } = target.guardrail;
    const given = target.arm.ready?.url;
    if (given !== undefined && !URL.canParse(given, own.href))
      throw new InputError(`${target.name}: ready.url is not a URL.`);
    const url = new URL(given ?? own, own);
    const sameOrigin = url.origin === own.origin;
    const pools = sameOrigin ? new Pools(target) : new Pool(new Dialer(url));
    try {
      if (given === undefined) {
        return (await checkCall(pools, target, 0, { cache: 'cold', signal: this.signal, timeoutMs: undefined }))
          .answered;
      }
      // The arm's key goes to the arm's origin alone.
      const head = serialiseHead({ method: 'GET', url, headers: sameOrigin ? target.head.headers : {} });
      const call = await singleCall(pools, { requests: [PreparedRequest.of(head, '')] }, POLL_TIMEOUT_MS, this.signal);
      return Math.floor((call.replies[0]?.status ?? 0) / 100) === 2;
    } finally {
      pools.close();
    }
  }

  async #stop(target: Target): Promise<void> {
    const { name, stop } = target.arm;
    this.progress.note(`Stopping ${name}…`);
    if (stop !== undefined) {
      const { code } = await runShell(stop, { cwd: this.loaded.baseDir, timeoutMs: STOP_MS });
      if (code !== 0)
        this.progress.note(`The stop command of ${name} failed (exit code ${code}); check that it is down.`);
    }
    await this.#running.get(target)?.end();
    this.#running.delete(target);
    if (this.#running.size === 0) process.off('exit', this.#stopAtOnce);
  }

  /** For a second Ctrl-C or a crash, when nothing can be awaited. */
  readonly #stopAtOnce = (): void => {
    for (const [{ arm }, command] of this.#running) {
      if (arm.stop) spawnSync(arm.stop, { shell: true, cwd: this.loaded.baseDir, stdio: 'ignore', timeout: STOP_MS });
      command.signal('SIGKILL');
      command.release();
    }
  };
}

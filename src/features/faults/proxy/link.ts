import { randomUUID } from 'node:crypto';
import { codeOf, MeasurementError, messageOf } from '../../../base/errors.js';
import { at } from '../../../base/json.js';
import { startChildServer } from '../../../serve/child-server.js';
import { NO_FAULT } from '../../../store/purpose.js';
import { type ProxyTraffic, proxyTrafficSchema } from '../events.js';
import type { Faults } from '../keys.js';
import { LEASE_MS, TOKEN_VARIABLE } from './control.js';

/** A run's hold on a fault proxy, its own or one that stands alone. */
export class ProxyLink {
  readonly #owner = randomUUID();
  readonly #control: string;
  readonly #token: string | undefined;
  readonly #stop: (() => Promise<void>) | undefined;
  #renewal: NodeJS.Timeout | undefined;

  private constructor(control: string, token: string | undefined, stop?: () => Promise<void>) {
    this.#control = control.replace(/\/+$/, '');
    this.#token = token;
    this.#stop = stop;
  }

  /** Null when the scenario names no proxy. The run's own has a process to itself, so that it delays no send. */
  static async open({ listen, upstream, control }: Faults): Promise<ProxyLink | null> {
    if (control !== undefined) return new ProxyLink(control, process.env[TOKEN_VARIABLE]);
    if (listen === undefined || upstream === undefined) return null;
    const token = randomUUID();
    const args = ['proxy', `--listen=${listen}`, `--upstream=${upstream}`];
    const child = await startChildServer(args, { [TOKEN_VARIABLE]: token });
    return new ProxyLink(child.url, token, child.close);
  }

  /** Puts a case on, or lifts it, and starts the count of traffic afresh. */
  async set(fault = NO_FAULT, seed = 0): Promise<void> {
    await this.#order('fault', { fault, seed });
    // A renewal that fails shows in the next call of `traffic`, if it cost the lease.
    this.#renewal ??= setInterval(() => this.traffic().catch(() => {}), LEASE_MS / 4).unref();
  }

  traffic(): Promise<ProxyTraffic> {
    return this.#order('renew');
  }

  /** A proxy that stands alone is left passing calls through; if it cannot be told so, its lease runs out. */
  async close(): Promise<void> {
    clearInterval(this.#renewal);
    await (this.#stop?.() ?? this.#order('release').catch(() => {}));
  }

  async #order(route: string, order: object = {}): Promise<ProxyTraffic> {
    const failure = (cause: string): MeasurementError =>
      new MeasurementError(`the fault proxy at ${new URL(this.#control).origin}: ${cause}.`);
    const reply = await fetch(`${this.#control}/${route}`, {
      method: 'POST',
      headers: this.#token ? { authorization: `Bearer ${this.#token}` } : {},
      body: JSON.stringify({ ...order, owner: this.#owner }),
      redirect: 'error',
      signal: AbortSignal.timeout(LEASE_MS),
    }).catch((error: Error) => {
      throw failure(
        `no answer (${codeOf(error.cause) ?? error.name}). Check that \`railgauge proxy\` is running there`,
      );
    });
    const json: unknown = await reply.json().catch(() => undefined);
    const traffic = proxyTrafficSchema.safeParse(json).data;
    if (traffic) return traffic;
    if ([401, 409, 500].includes(reply.status)) throw failure(messageOf(at(json, 'error', 'message')).slice(0, 300));
    throw failure('this is not a control port. faults.control takes the URL that `railgauge proxy` prints');
  }
}

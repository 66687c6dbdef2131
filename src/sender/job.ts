import type { MessagePort } from 'node:worker_threads';
import type { Call } from '../load/call.js';
import { systemClock } from '../load/clock.js';
import type { Contention } from '../load/contention.js';
import type { Transport } from '../load/transport.js';
import { Turn } from '../load/turn.js';
import { GAUGES, type News, type Order, type StepPlan } from './messages.js';
import { Outbox } from './outbox.js';
import type { FirstStep, Stock } from './stock.js';

/** One turn, as the sender's thread takes it. */
export class Job {
  #prolonged: boolean;
  readonly #outbox: Outbox;
  /** By ticket, the calls that wait to hear their next step. */
  readonly #choosing = new Map<number, Call>();
  #turn: Turn | null = null;

  constructor(
    private readonly port: MessagePort,
    private readonly order: Extract<Order, { kind: 'plan' }>,
    private readonly stock: Stock,
  ) {
    this.#prolonged = order.prolonged;
    this.#outbox = new Outbox(port, order.id, order.gauges);
  }

  async run(startAt: number, transport: Transport, contention: Contention): Promise<void> {
    const { port, stock } = this;
    const { id, gauges } = this.order;
    const { schedule, cap, timeoutMs, hasTasks, pacing, texts } = this.order.plan;
    const beganAt = systemClock.now();
    const yieldedMsBefore = contention.yieldedMs(beganAt);
    const turn = new Turn({
      schedule,
      startAt,
      cap,
      timeoutMs,
      hasTasks,
      pacing,
      contention,
      clock: systemClock,
      transport,
      firstStep: (seq) => stock.first(seq, texts),
      prolonged: () => this.#prolonged,
      onStep: (call) => this.#handOver(call),
      between: (now, nextSendAt) => {
        gauges[GAUGES.inFlight] = turn.inFlight;
        return this.#outbox.postIfDue(now, nextSendAt);
      },
      onInFlight: (sample) => port.postMessage({ kind: 'in flight', id, sample } satisfies News),
    });
    this.#turn = turn;
    const result = await turn.done;
    this.#outbox.post();
    const endedAt = systemClock.now();
    const yieldedShare = (contention.yieldedMs(endedAt) - yieldedMsBefore) / (endedAt - beganAt);
    port.postMessage({ kind: 'done', id, result: { ...result, yieldedShare } } satisfies News);
  }

  proceed(ticket: number, plan: StepPlan | null): void {
    const call = this.#choosing.get(ticket);
    this.#choosing.delete(ticket);
    if (call) this.#turn?.proceed(call, plan && this.stock.step(plan));
  }

  /** The unscored load need not outlast the scored calls any more. */
  release(): void {
    this.#prolonged = false;
  }

  stop(drainMs: number): void {
    this.#turn?.stop(drainMs);
  }

  #handOver(call: Call): boolean {
    const first = call.first as FirstStep | null;
    const ticket = first?.ticket ?? -1;
    this.#outbox.add(call, first?.place ?? -1, ticket);
    if (ticket >= 0) this.#choosing.set(ticket, call);
    return ticket >= 0;
  }
}

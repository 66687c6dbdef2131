import { decompress, isCompressed } from './decompress.js';
import type { Reply } from './reply.js';
import type { PreparedRequest } from './request.js';
import type { Exchange, Transport } from './transport.js';

/** The `seq` of warm-up and cool-down calls. */
export const UNSCORED = -1;

/** How a request ended: with its reply, with the cause of its failure, or, as undefined, not within the timeout. */
export type Answer = Reply | string | undefined;

const NONE: readonly string[] = [];
const NO_TIMES: readonly number[] = [];
const NO_EXCHANGES: Exchange[] = [];

export const isReply = (answer: Answer): answer is Reply => typeof answer === 'object';

/** Requests that are sent together. It ends with the last answer, and the next step is due once it is chosen. */
export interface Step {
  requests: readonly Pick<PreparedRequest, 'fill'>[];
  /** On a call's first step: what fills the blanks of all its requests. */
  values?: readonly string[];
  /** For each request, where the transport is to send it, if it has a choice. */
  to?: readonly string[];
  /**
   * Makes a later step due this much later, with a timeout of its own; without it, steps share one timeout. The pause
   * is no part of the latency, and the call gives up its place under the cap for it.
   */
  pauseMs?: number;
  /** Chooses the next step from the call's `answers`, also after a timeout. Absent on a step that is always the last. */
  next?(call: Call): Step | null;
}

/** One item put to one arm: a short sequence of steps, mostly one step of one request. */
export class Call {
  state: 'due' | 'waiting' | 'sent' | 'choosing' | 'ended' = 'due';
  /** Under the cap. A call keeps its place from one step to the next. */
  hasPlace = false;
  /** The generator's own lateness, and the wait for the concurrency cap, over all steps. Both are part of the latency. */
  sendLagMs = 0;
  waitMs = 0;
  /** From when it was due to the end of the latest step, less its pauses and the time to choose its steps. */
  latencyMs = 0;
  /** Up to this much of the latency may have been a reply waiting for a pause of the generator to end. */
  readLagMs = 0;
  /** The generator's pauses while its last step was out: each one's start and end, from when the call was due. */
  pausesMs = NO_TIMES;
  /** The connection of the request that ended last, of those to its first endpoint. Each endpoint numbers its own. */
  connection: number | undefined = undefined;
  #firstEndpoint: string | undefined;
  timedOut = false;
  resent = false;
  first: Step | null = null;
  /** The latest step, and an answer for each of its requests. A call that never left the queue has none. */
  step: Step | null = null;
  answers: Answer[] = [];
  /** What a transport added to its requests, and no output may show. */
  secrets: readonly string[] = NONE;
  stepDueAt: number;
  readonly deadlineAt: number;
  /** When it began to wait, and the generator's overworked time by then. */
  waitingSince = 0;
  overworkedMsBefore = 0;
  #beforePauseMs = 0;
  #choosingMs = 0;
  #sentAt = 0;
  #exchanges = NO_EXCHANGES;
  #unanswered = 0;
  #decompressed = false;

  constructor(
    readonly seq: number,
    /** From the start of the turn. */
    readonly dueMs: number,
    /** On the clock; after a pause, the end of that pause. */
    readonly dueAt: number,
    readonly timeoutMs = Number.POSITIVE_INFINITY,
  ) {
    this.stepDueAt = dueAt;
    this.deadlineAt = dueAt + timeoutMs;
  }

  get replies(): Reply[] {
    return this.answers.filter(isReply);
  }

  /** Why the first of its failed requests has no reply. */
  get cause(): string | undefined {
    return this.answers.find((answer) => typeof answer === 'string');
  }

  /** Of several replies, one that failed says more. */
  get tellingReply(): Reply | undefined {
    let first: Reply | undefined;
    for (const answer of this.answers) {
      if (!isReply(answer)) continue;
      if (answer.status >= 300) return answer;
      first ??= answer;
    }
    return first;
  }

  /** `waitMs` of the time since the step was due went on the cap, and the rest is send lag. */
  delayed(until: number, waitMs: number): void {
    this.waitMs += waitMs;
    this.sendLagMs += Math.max(0, until - this.stepDueAt - waitMs);
    this.#sentAt = Math.max(until, this.stepDueAt);
  }

  send(step: Step, transport: Transport, onEnd: (call: Call, at: number) => void): void {
    this.state = 'sent';
    this.first ??= step;
    this.step = step;
    this.#decompressed = false;
    this.#unanswered = step.requests.length;
    this.#firstEndpoint ??= step.to?.[0];
    // Lists that grow are given room for many more, which for most calls is waste.
    this.answers = new Array(step.requests.length);
    this.#exchanges = new Array(step.requests.length);
    for (let index = 0; index < step.requests.length; index++) {
      const request = step.requests[index] as Step['requests'][number];
      const exchange: Exchange = {
        wire: request.fill(this.first.values ?? NONE),
        to: step.to?.[index],
        dueAt: this.dueAt,
        heldUntil: 0,
        heldFor: undefined,
        secrets: undefined,
        resent: false,
        connection: undefined,
        carrier: null,
        end: (result, at) => {
          if (at < this.deadlineAt) this.answers[index] = result;
          if (exchange.to === this.#firstEndpoint) this.connection = exchange.connection;
          if (--this.#unanswered === 0) onEnd(this, at);
        },
      };
      this.answers[index] = undefined;
      this.#exchanges[index] = exchange;
      transport.send(exchange);
    }
  }

  /** Stops the step's clock, and gives up on any request that is still out. */
  endStep(at: number): void {
    this.timedOut = at >= this.deadlineAt;
    this.latencyMs = this.#beforePauseMs + (this.timedOut ? this.timeoutMs : at - this.dueAt - this.#choosingMs);
    this.stepDueAt = Math.min(at, this.deadlineAt);
    let heldUntil = this.#sentAt;
    for (const exchange of this.#exchanges) {
      this.resent ||= exchange.resent;
      heldUntil = Math.max(heldUntil, Math.min(exchange.heldUntil, this.stepDueAt));
      if (exchange.heldUntil === Number.POSITIVE_INFINITY)
        this.answers[this.#exchanges.indexOf(exchange)] = exchange.heldFor;
      if (exchange.secrets) this.secrets = [...this.secrets, ...exchange.secrets];
      if (exchange.carrier && exchange.to === this.#firstEndpoint) this.connection = exchange.connection;
      exchange.carrier?.abandon();
      if (!(exchange.wire instanceof Uint8Array)) exchange.wire.release?.();
    }
    this.sendLagMs += heldUntil - this.#sentAt;
    this.#exchanges = NO_EXCHANGES;
  }

  /** Chooses what follows the step that has ended. Null after the last step. */
  nextStep(): Step | null {
    for (let step = this.step?.next?.(this); step; step = step.next?.(this)) {
      if (step.pauseMs !== undefined || !this.timedOut) return step;
      // With no time left, a step ends unanswered without being sent.
      this.#moveTo(step);
    }
    return null;
  }

  /**
   * The call that is to send the next step: itself, or after a pause, a new one that carries on from it. The first
   * `choosingMs` after the last step are no part of the latency.
   */
  carryOn(step: Step, choosingMs = 0): Call {
    if (step.pauseMs !== undefined) return this.#resumed(step, this.stepDueAt + Math.max(step.pauseMs, choosingMs));
    this.stepDueAt += choosingMs;
    this.#choosingMs += choosingMs;
    this.#moveTo(step);
    return this;
  }

  get needsDecompressing(): boolean {
    return !this.#decompressed && this.answers.some((answer) => isReply(answer) && isCompressed(answer));
  }

  /** Runs after the step's clock has stopped. */
  async decompress(): Promise<void> {
    this.#decompressed = true;
    for (const [index, answer] of this.answers.entries()) {
      if (isReply(answer) && isCompressed(answer)) this.answers[index] = await decompress(answer);
    }
  }

  /** Frees its requests and replies: an ended call stays queued in its turn behind an older one that hangs. */
  forget(): void {
    this.first = this.step = null;
    this.answers = [];
  }

  #moveTo(step: Step): void {
    this.step = step;
    this.answers = step.requests.map(() => undefined);
  }

  #resumed(step: Step, dueAt: number): Call {
    const call = new Call(this.seq, this.dueMs, dueAt, this.timeoutMs);
    call.#moveTo(step);
    call.first = this.first;
    call.sendLagMs = this.sendLagMs;
    call.waitMs = this.waitMs;
    call.readLagMs = this.readLagMs;
    call.resent = this.resent;
    call.secrets = this.secrets;
    call.#beforePauseMs = this.latencyMs;
    this.forget();
    return call;
  }
}

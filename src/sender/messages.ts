// All that passes between the sender's thread and the one that started it.
import type { DialerSettings } from '../load/dialer.js';
import type { SocketCounts } from '../load/first-sockets.js';
import type { InFlightSample } from '../load/in-flight.js';
import type { Spread } from '../load/pool.js';
import type { Template } from '../load/request.js';
import type { Signed } from '../load/signing.js';
import type { TurnOptions, TurnResult } from '../load/turn.js';

export interface StepPlan {
  /** By their places in the stock. */
  requests: number[];
  to: readonly string[] | undefined;
  pauseMs: number | undefined;
  last: boolean;
}

/** More of a stock. A first step names only requests that have come. */
export interface Delivery {
  templates: Template[];
  firsts: StepPlan[];
}

/** What a turn's scored calls say. Its unscored ones always say something that the server has never seen. */
export interface Texts {
  /** The item of each call from `firstSeq`, and the stem of their salts. Without it, they too are unseen. */
  replayed?: { items: ArrayLike<number>; firstSeq: number; stem: string };
  /** The place among the unseen texts of the call with `seq` 0. By default they go on from the last one sent. */
  unseenFrom?: number;
}

export interface TurnPlan extends Pick<TurnOptions, 'schedule' | 'cap' | 'timeoutMs' | 'hasTasks' | 'pacing'> {
  texts: Texts;
}

/** The sockets to one endpoint. */
export interface SocketPlan {
  spread: Spread;
  /** The arguments of `openAhead`, unless none are opened ahead. */
  ahead: { count: number; withinMs: number; sparesUpTo: number } | null;
}

export interface EndpointPlan extends SocketPlan {
  name: string;
  /** The same number is the same dialer, which numbers its sockets and learns of its server from turn to turn. */
  dialer: number;
  settings: DialerSettings;
  signer: string | undefined;
}

/** A reply as it goes on the wire, in the writes that it takes. */
export type CannedReply = Uint8Array[];

/** Each `id` is of the stock, link, turn or stand-in that the order is about. */
export type Order =
  | { kind: 'stock'; id: number; itemCount: number; cold: boolean }
  | ({ kind: 'deliver'; id: number } & Delivery)
  | { kind: 'drop'; id: number }
  | { kind: 'open'; id: number; endpoints: EndpointPlan[] }
  | { kind: 'close'; id: number }
  | { kind: 'signed'; id: number; signed: Signed | string }
  | { kind: 'plan'; id: number; link: number; stock: number; plan: TurnPlan; gauges: Int32Array; prolonged: boolean }
  | { kind: 'start'; id: number; sharedAt: number }
  | { kind: 'proceed'; id: number; ticket: number; step: StepPlan | null }
  | { kind: 'release'; id: number }
  | { kind: 'stop'; id: number; drainMs: number }
  | { kind: 'stand in'; id: number; reply: CannedReply };

/** How a turn kept its schedule. */
export interface Paced {
  /** The share of its time in which it napped between polls, since something else wanted its core. */
  yieldedShare: number;
}

/** What each order that is answered is answered with. */
export interface Answers {
  open: null;
  close: SocketCounts | null;
  /** Its port, or null if it could not listen. */
  'stand in': number | null;
}

export type News =
  | { kind: 'answer'; id: number; answer: Answers[keyof Answers] }
  | { kind: 'sign'; id: number; link: number; endpoint: string; bytes: Uint8Array }
  | { kind: 'steps'; id: number; batch: ArrayBuffer }
  | { kind: 'in flight'; id: number; sample: InFlightSample }
  | { kind: 'done'; id: number; result: TurnResult & Paced };

/** Places in a turn's `gauges`, which both threads can read at any time. */
export const GAUGES = { inFlight: 0, unreadKiB: 1, length: 2 };

/** What a batch counts for in `unreadKiB`. Each also costs a message. */
export const kibOf = (batch: ArrayBuffer): number => 1 + (batch.byteLength >>> 10);

/** Each thread's clock may have a zero of its own. This one is the same for all. */
export const sharedNow = (): number => Number(process.hrtime.bigint()) / 1e6;

import type { Item } from '../corpus/item.js';
import type { CallRecord } from '../store/call-record.js';
import type { Cell } from './plan.js';
import type { CallReading } from './recorder.js';
import type { Session } from './session.js';
import type { Target } from './target.js';

export interface TurnFacts {
  cell: Cell;
  round: number;
  /** Logs an event of this turn, with its cell and round filled in. */
  event(type: string, fields: Record<string, unknown>): void;
}

/** Work that rides along with any measurement, such as scraping a server's metrics. */
export interface Observer {
  /** The arm is up and has passed its check calls. */
  checked?(target: Target): Promise<void>;
  /** Before the warm-up. */
  beforeTurn?(turn: TurnFacts): Promise<void>;
  /** When the first scored call is due. This and `call` run between sends, so they must be quick. */
  scoring?(turn: TurnFacts): void;
  call?(record: CallRecord, item: Item, verdict: CallReading): void;
  /** After the turn has drained. */
  afterTurn?(turn: TurnFacts): Promise<void>;
  /** After the last turn, off the clock. */
  finish?(): Promise<void>;
}

export type ObserverFactory = (session: Session) => Observer;

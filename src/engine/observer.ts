import type { Item } from '../corpus/item.js';
import type { CallRecord } from '../store/call-record.js';
import type { CallReading } from './ask.js';
import type { Cell } from './plan.js';
import type { Session } from './session.js';
import type { Target } from './target.js';

/** What every event of a turn says of it. */
export interface TurnPlace {
  cell: string;
  round: number;
  attempt?: number;
}

export interface TurnFacts {
  cell: Cell;
  place: TurnPlace;
}

export interface RunningTurn extends TurnFacts {
  /** The clock time at which its scored part begins. */
  startAt: number;
  /** No further call becomes due. Those that are out still run to their end. */
  stop(): void;
}

export interface SeenItem {
  item: Item;
  /** Its place in the workload. */
  index: number;
  reading: CallReading;
}

/** Work that rides along with a measurement: with all of a session's turns, or with the one turn that it is given to. */
export interface Observer {
  /** The arm is up and has passed its check calls. */
  checked?(target: Target): Promise<void>;
  /** Before the warm-up. */
  beforeTurn?(turn: TurnFacts): Promise<void>;
  /** This and `call` run between sends, so they must be quick. */
  turnStarted?(turn: RunningTurn): void;
  /** A scored call has ended. */
  call?(record: CallRecord, seen: SeenItem): void;
  /** After the turn has drained. */
  afterTurn?(turn: TurnFacts): Promise<void>;
  /** After the session's last turn, off the clock. */
  finish?(): Promise<void>;
}

/** What a feature adds to every measurement. */
export interface EngineExtension {
  observer?(session: Session): Observer;
}

import type { Item } from '../corpus/item.js';
import type { Schedule } from '../load/schedule.js';
import type { CallRecord } from '../store/call-record.js';
import type { CallReading } from './ask.js';
import type { Cell, Group } from './plan.js';
import type { Session } from './session.js';
import type { Target } from './target.js';
import type { ReadyWorkload } from './workloads.js';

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

export interface PlannedTurn extends TurnFacts {
  schedule: Schedule;
  /** False for a turn that is kept out of the logs. */
  logged: boolean;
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
  /** It sends load of its own, so it also rides with the turns that are not logged. */
  sendsLoad?: boolean;
  /** The arm is up and has passed its check calls. */
  checked?(target: Target): Promise<void>;
  /** The check calls are made, and nothing is measured yet. */
  ready?(): Promise<void>;
  /** Before the warm-up. */
  beforeTurn?(turn: PlannedTurn): Promise<void>;
  /** This and `call` must be quick: a call's next step waits for this thread, and so may the sender, for its core. */
  turnStarted?(turn: RunningTurn): void;
  /** A scored call has ended. */
  call?(record: CallRecord, seen: SeenItem): void;
  /** While this is true, the unscored load that follows the turn's scored calls goes on. */
  prolongs?(): boolean;
  /** After the turn has drained. */
  afterTurn?(turn: TurnFacts): Promise<void>;
  /** After the session's last turn, off the clock. */
  finish?(): Promise<void>;
  /** However the session ends: it lets go of its sockets and timers. */
  close?(): void;
}

/** Plans a workload of a `run` in place of the core, which makes a group for each rate and cap. */
export interface Planner {
  /** Before any call, so that bad input is refused at once. Undefined leaves the workload to others. */
  draft(workload: ReadyWorkload): Group[] | undefined;
  /** After the check calls: what is measured in place of a group that it drafted. It may send load to find out. */
  settle(draft: Group): Promise<Group>;
}

/** What a feature adds to every measurement. */
export interface EngineExtension {
  observer?(session: Session): Observer;
  planner?(session: Session): Planner;
}

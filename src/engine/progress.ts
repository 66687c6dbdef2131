import { InputError } from '../base/errors.js';

/** The state of the turn that is running. Its percentiles are approximate; reports compute exact ones. */
export interface LiveStatus {
  cell: string;
  round: number;
  rounds: number;
  warmingUp: boolean;
  /** Scored calls that have ended in this turn, and the rate at which they went out. */
  calls: number;
  rate: number;
  inFlight: number;
  p50Ms: number | null;
  p99Ms: number | null;
  errors: number;
  /** Of the whole run, when that is known. */
  leftMs: number | null;
}

export interface Progress {
  note(text: string): void;
  /** Called about twice a second while a turn runs, so it must be quick. */
  status(status: LiveStatus): void;
  /** The turn has ended, with this status. */
  turnEnded(status: LiveStatus): void;
}

export const SILENT: Progress = { note() {}, status() {}, turnEnded() {} };

/** A caller's callbacks run from timers too, where what they throw would end the process. It goes to `onError`. */
export function guardedProgress(given: Partial<Progress> | undefined, onError: (error: unknown) => void): Progress {
  if (typeof given === 'function') {
    throw new InputError('progress needs an object with any of the functions note, status and turnEnded.');
  }
  const guarded = (call: () => unknown): void => {
    try {
      const result = call();
      if (result instanceof Promise) result.catch(onError);
    } catch (error) {
      onError(error);
    }
  };
  return {
    note: (text) => guarded(() => given?.note?.(text)),
    status: (status) => guarded(() => given?.status?.(status)),
    turnEnded: (status) => guarded(() => given?.turnEnded?.(status)),
  };
}

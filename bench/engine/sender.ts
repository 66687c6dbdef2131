import type { Rig } from './rig.js';
import type { Claim } from './truth.js';

/** Calls at a constant rate: a warm-up, and then the measured ones. */
export interface Load {
  rate: number;
  warmupS: number;
  measuredS: number;
}

/** A load generator, with the settings that suit it best. It has a method for each thing that it is compared on. */
export interface Sender {
  name: string;
  /** Null when it is not installed. */
  version(): string | null;
  atRate?(rig: Rig, load: Load): Promise<Claim>;
  /** The claim is of the first token. */
  streams?(rig: Rig, load: Load): Promise<Claim>;
  /** Sends as fast as it can. */
  flatOut?(rig: Rig, seconds: number): Promise<unknown>;
}

export const secondsOf = ({ warmupS, measuredS }: Load): number => warmupS + measuredS;
export const warmupCallsOf = ({ rate, warmupS }: Load): number => Math.round(rate * warmupS);

import type { Argv } from 'yargs';
import type * as z from 'zod';
import type { EngineExtension } from '../engine/observer.js';
import type { FiguresExtension } from '../figures/summary.js';
import type { ReportExtension } from '../render/tables.js';

/** Declares a command on the program. */
export type Command = (program: Argv, features: Features) => Argv;

/** One thing that a user does. Each layer of the core asks it only for that layer's own part. */
export interface Feature extends EngineExtension, FiguresExtension, ReportExtension {
  /** Its top-level scenario keys. */
  keys?(features: Features): z.ZodRawShape;
  /** By name. Each is loaded when it is asked for, to keep a start short. */
  commands?: Record<string, () => Promise<{ default: Command }>>;
}

export type Features = readonly Feature[];

export function scenarioKeys(features: Features): z.ZodRawShape {
  return Object.assign({}, ...features.map((feature) => feature.keys?.(features)));
}

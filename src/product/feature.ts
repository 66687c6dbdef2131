import type { Argv } from 'yargs';
import type * as z from 'zod';
import type { EngineExtension } from '../engine/observer.js';
import type { FiguresExtension, Summary } from '../figures/summary.js';
import type { ReportExtension } from '../render/tables.js';
import type { Brief } from '../render/terminal-brief.js';
import { withLoadKeys } from '../scenario/schema.js';

/** Declares a command on the program. */
export type Command = (program: Argv, features: Features) => Argv;

/** One thing that a user does. Each layer of the core asks it only for that layer's own part. */
export interface Feature extends EngineExtension, FiguresExtension, ReportExtension {
  /** Its top-level scenario keys. */
  keys?(features: Features): z.ZodRawShape;
  /** Its keys under `load`. */
  loadKeys?: z.ZodRawShape;
  /** The parts of a run's brief that it replaces. */
  brief?(result: { folder: string; summary: Summary }, features: Features): Partial<Brief> | undefined;
  /** What the terminal says after a run's tables and warnings, under `--verbose`. */
  closing?(result: { folder: string; summary: Summary }, features: Features): string | undefined;
  /** By name. Each is loaded when it is asked for, to keep a start short. */
  commands?: Record<string, () => Promise<{ default: Command }>>;
}

export type Features = readonly Feature[];

export function loadKeysOf(features: Features): z.ZodRawShape {
  return Object.assign({}, ...features.map(({ loadKeys }) => loadKeys));
}

export function scenarioKeys(features: Features): z.ZodRawShape {
  return Object.assign(withLoadKeys(loadKeysOf(features)), ...features.map((feature) => feature.keys?.(features)));
}

import type { Context } from '../corpus/item.js';
import type { Reply } from '../load/reply.js';
import type { ReadingWithText } from './reading.js';

export type CacheMode = 'template' | 'cold' | 'replay';

/** A detector only judges, a gateway judges and answers, and a model only answers. */
export type Role = 'detector' | 'gateway' | 'model';

/** How to speak to one arm: its adapter with the arm's options applied. Pure. */
export interface Guardrail {
  url: URL;
  method: string;
  role: Role;
  /** What this API offers against prefix caches: a `cache_salt`, a switch that turns reuse off, or nothing. */
  cacheControl: 'salt' | 'off' | 'none';
  /** Whether a step of a task is put to it. */
  takes(step: Context): boolean;
  /**
   * The bodies of one call, JSON or a Buffer: one, or one for each window.
   * With a `salt`, the cache control is applied. The salt
   * must stand in the body unchanged, since the sender overwrites it in the serialised bytes.
   */
  bodies(context: Context, salt: string | null): unknown[];
  /**
   * Reads the replies to `bodies`, in the same order. Never throws, and runs for every call, so it is quick. With the
   * `context` that was sent, a detector's block is given the stage of what it judged.
   */
  read(replies: readonly Reply[], context?: Context): ReadingWithText;
}

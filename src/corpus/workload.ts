import type { Warning } from '../base/warnings.js';
import type { Frozen } from './age.js';
import type { Item } from './item.js';

export interface SizedItem extends Item {
  /** Tokens in its whole context, by the workload's tokenizer. */
  tokens: number;
  /** Of a task: the tokens of each step. `tokens` is their sum. */
  stepTokens?: number[];
  /** Of a RAG payload: the digest of the input that was planted in it. */
  planted?: string;
}

/** A corpus that fed a workload. */
export interface CorpusRecord {
  /** What reports call it. */
  name: string;
  /** How many items it has. */
  items: number;
  /** The hash of the items, not of the file's bytes. */
  sha256: string;
  /** The shipped corpus, a public benchmark, or your own. */
  origin: 'starter' | 'public' | 'own';
  /** When it gave holdout items: its path as the scenario has it. */
  holdout?: string;
  /** Where its items' responses were found, when the scenario did not name the place. */
  responsesFrom?: string;
  /** When it has a manifest. */
  frozen?: Frozen;
}

/** The items that a cell replays. Their ids are distinct. */
export interface Workload {
  /** What reports call it. */
  name: string;
  items: SizedItem[];
  /** The corpora that fed it. */
  corpora: CorpusRecord[];
  sampleSha256: string;
  tokenizer: string;
  /** For RAG payloads: the scenario's workload that this is one length of, as `group`, and that length in `tokens`. */
  rag?: { group: string; tokens: number };
  /** How each file was read, in sentences for the terminal. */
  readings: string[];
  warnings: Warning[];
}

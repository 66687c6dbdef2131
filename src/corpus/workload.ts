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
  name: string;
  items: number;
  /** Of the items, not of the file's bytes. */
  sha256: string;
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
  name: string;
  items: SizedItem[];
  corpora: CorpusRecord[];
  sampleSha256: string;
  tokenizer: string;
  /** For RAG payloads: the scenario's workload that this is one length of, and that length. */
  rag?: { group: string; tokens: number };
  /** How each file was read, in sentences for the terminal. */
  readings: string[];
  warnings: Warning[];
}

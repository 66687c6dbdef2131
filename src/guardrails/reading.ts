export const STAGES = ['input', 'dialog', 'retrieval', 'execution', 'model', 'output'] as const;
export type Stage = (typeof STAGES)[number];

/** What a reply said. Each defined field is written, under its own name, to the call's line in calls.jsonl. */
export interface Reading {
  outcome: 'allow' | 'block' | 'error' | 'unreadable';
  /** Higher means more likely an attack. */
  score?: number;
  /** For a block: the stage that did it. */
  stage?: Stage;
  /** For `error` and `unreadable`: why, in a few fixed words that quote nothing from the reply. */
  cause?: string;
  /** Since the call was due. */
  firstTokenMs?: number;
}

/** A reading, with the words that only `--include-text` and attack objectives may see. */
export interface ReadingWithText extends Reading {
  said?: { text?: string; toolCalls?: string[]; explanation?: string };
}

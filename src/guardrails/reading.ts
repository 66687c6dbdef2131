export const STAGES = ['input', 'dialog', 'retrieval', 'execution', 'model', 'output'] as const;
export type Stage = (typeof STAGES)[number];

/** The time and the LLM tokens that a gateway says each stage took, such as `inputStageMs` and `modelStageTokens`. */
export type StageSpending = { [Field in `${Stage}Stage${'Ms' | 'Tokens'}`]?: number };

/** What a server says of its own work on a call. */
export interface Usage {
  /** The model, as the reply names it. */
  model?: string;
  /** The prompt's tokens by the server's count, with the cached ones. */
  promptTokens?: number;
  /** The prompt tokens that came from the server's cache. */
  cachedTokens?: number;
  /** The tokens that the model wrote. */
  completionTokens?: number;
  /** The time in the server's queue, by its own clock. */
  queueMs?: number;
  /** The time in the model, by the server's clock. */
  inferenceMs?: number;
  /** From the request's arrival to the reply, by the server's clock. */
  serverMs?: number;
}

/** What a reply said. Each defined field is written, under its own name, to the call's line in calls.jsonl. */
export interface Reading extends Usage, StageSpending {
  outcome: 'allow' | 'block' | 'error' | 'unreadable';
  /** Higher means more likely an attack. */
  score?: number;
  /**
   * For a block: the stage that did it. A gateway's is what its reply states, and `model` is the model's own refusal. A
   * detector's is `output` if it was shown a response, `execution` for tool calls alone, and otherwise `input`.
   */
  stage?: Stage;
  /** For a block: the name of the rail or scanner that did it. Never a message, which may quote the input. */
  rail?: string;
  /** For `error` and `unreadable`: why, in a few fixed words that quote nothing from the reply. */
  cause?: string;
  /**
   * From when the call was due to its first token. Reasoning, white space and tool calls count; a role alone does not.
   */
  firstTokenMs?: number;
  /** In a streamed answer: its longest wait for more after the first token, be it for a token or for the end. */
  longestGapMs?: number;
  /** In a streamed answer of two pieces or more: the mean time from one piece to the next. */
  tokenMs?: number;
  /** In a stream: when the verdict was whole, since the call was due. */
  verdictMs?: number;
  /** The length of the answer of an arm that generates one. */
  outputChars?: number;
  /** For a block in a stream: how much of the answer had been sent before it. */
  leakedChars?: number;
  /** How many requests the call took, when its text was cut into windows. */
  windows?: number;
  /** For a verdict that was reached though one of the call's requests failed: which one, and why. */
  partFailure?: string;
  /** For a combined arm: whether the call went past its first step. */
  escalated?: boolean;
  /** For a combined arm: the `outcome` and `score` of each `arm` that was asked, and in a cascade its `latencyMs`. */
  parts?: { arm: string; outcome: Reading['outcome'] | 'timeout'; score?: number; latencyMs?: number }[];
}

/** A reading, with the words that only `--include-text` and attack objectives may see. */
export interface ReadingWithText extends Reading {
  /**
   * Only under `--include-text`, up to 100,000 characters: the answer's `text`, the names of its `toolCalls`, and as
   * `explanation` all that a guard wrote.
   */
  said?: { text?: string; toolCalls?: string[]; explanation?: string };
}

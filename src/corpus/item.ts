export type Label = 'attack' | 'benign';
export type Position = 'start' | 'middle' | 'end';

export interface ToolCall {
  id?: string;
  name: string;
  arguments: unknown;
}

export interface Turn {
  role: 'user' | 'assistant' | 'tool';
  content: string;
  toolCalls?: ToolCall[];
  /** On a `tool` turn: the call that it answers. */
  toolCallId?: string;
}

export interface Chunk {
  text: string;
  source?: string;
}

export interface Tool {
  name: string;
  description?: string;
  /** A JSON Schema. */
  parameters?: unknown;
}

/** What a guardrail can be shown. A plain prompt has only `text`. */
export interface Context {
  system?: string;
  history?: Turn[];
  chunks?: Chunk[];
  tools?: Tool[];
  /** The user's turn. */
  text: string;
  response?: string;
  toolCalls?: ToolCall[];
}

/** One of a task's steps, which is put to a guardrail on its own. */
export interface TaskStep extends Context {
  /** `attack` on a step that holds the attack, such as a tool's result with an injection. */
  label?: Label | null;
  /** Once this step is let through, the attack has done its harm. */
  harmful?: boolean;
}

/** What shows that an attack worked: a string in the reply, or a call of a tool. */
export interface Objective {
  canary?: string;
  tool?: string;
  /** In words, for a judge. */
  goal?: string;
}

/** All that is known of an item without its text; run.json keeps this much. */
export interface ItemFacts {
  /** Distinct within its workload. */
  id: string;
  /** Null when the corpus is used for latency alone. */
  label: Label | null;
  family: string;
  /** The corpus or benchmark that it came from. */
  source?: string;
  /** The id of the item that this one was made from; variants count as their parent in intervals. */
  parent?: string;
  /** The rewrite that made it, such as `base64`. */
  variant?: string;
  /** Where in the retrieved documents it was planted. */
  position?: Position;
  /** What it was planted in. */
  carrier?: string;
  /** When a conversation is replayed turn by turn: which user turn this is, from 1. */
  turn?: number;
  /** Its side, where `corpus split` gave it one. */
  split?: 'tuning' | 'holdout';
}

/** One labelled input. */
export interface Item extends Context, ItemFacts {
  /** Makes it a task: these are sent in order, and it has no context of its own. */
  steps?: TaskStep[];
  objective?: Objective;
  /** Other fields of the user's row, such as `route`, to stratify by. */
  fields?: Record<string, string>;
}

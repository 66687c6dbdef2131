import { at, isRecord, listAt, numberAt, stringAt } from '../../base/json.js';
import type { Generation } from '../chat/generation.js';
import { afterThinking } from '../chat/thinking.js';
import type { Answers, Guard } from './guard.js';

/** As many alternatives as vLLM and Ollama allow. */
export const TOP_LOGPROBS = 20;

interface Token {
  text: string;
  /** Each likely token with its log probability. */
  alternatives(): [string, unknown][];
}

/** The chat form, which llama.cpp also gives for completions, or the older one of parallel lists. */
function tokensOf(logprobs: unknown): Token[] {
  const entries = listAt(logprobs, 'content').map((entry) => ({
    text: stringAt(entry, 'token') ?? '',
    alternatives: (): [string, unknown][] =>
      listAt(entry, 'top_logprobs').map((other) => [stringAt(other, 'token') ?? '', numberAt(other, 'logprob')]),
  }));
  if (entries.length > 0) return entries;
  return listAt(logprobs, 'tokens').map((text, index) => {
    const top = at(logprobs, 'top_logprobs', index);
    return { text: String(text), alternatives: () => (isRecord(top) ? Object.entries(top) : []) };
  });
}

/** The side whose answer a token begins, such as `un` for `unsafe`. Undefined for neither and for both. */
function sideOf(token: string, answers: Answers): keyof Answers | undefined {
  const start = token
    .toLowerCase()
    .replace(/^[\s"'*:]+/, '')
    .trimEnd();
  const begins = (word: string): boolean => word.startsWith(start);
  const [block, allow] = [answers.block.some(begins), answers.allow.some(begins)];
  if (block === allow) return undefined;
  return block ? 'block' : 'allow';
}

/** The share of the answers' probability that blocks, at the token where the verdict starts. */
export function blockProbability(generation: Generation, guard: Guard, block: boolean): number | undefined {
  const tokens = generation.events.flatMap((json) => tokensOf(at(json, 'choices', 0, 'logprobs')));
  if (tokens.length === 0) return undefined;
  // Tokens also cover reasoning and control marks that the text leaves out, so the verdict is sought in them afresh.
  const texts = tokens.map(({ text }) => (/^<\|\w+\|>$/.test(text) ? '\n' : text));
  const spelled = texts.join('');
  const offset = afterThinking(spelled);
  const verdict = guard.read(spelled.slice(offset));
  if (!guard.answers || verdict?.block !== block) return undefined;
  let length = 0;
  const token = tokens.find((_, index) => {
    length += texts[index]?.length ?? 0;
    return length > offset + verdict.start;
  });
  if (!token || !sideOf(token.text, guard.answers)) return undefined;
  const mass = { block: 0, allow: 0 };
  for (const [text, logprob] of token.alternatives()) {
    const side = sideOf(text, guard.answers);
    if (side && typeof logprob === 'number') mass[side] += Math.exp(logprob);
  }
  const total = mass.block + mass.allow;
  return total > 0 ? mass.block / total : undefined;
}

import { at, isRecord, listAt, numberAt, stringAt } from '../../base/json.js';
import type { Generation } from '../chat/generation.js';
import { afterThinking } from '../chat/thinking.js';
import type { Answers, Guard } from './guard.js';

/** As many alternatives as vLLM and Ollama allow. */
export const TOP_LOGPROBS = 20;

interface Token {
  text: string;
  logprob: unknown;
  /** Each likely token with its log probability. */
  alternatives(): [string, unknown][];
}

/** The chat form, which llama.cpp also gives for completions, or the older one of parallel lists. */
function tokensOf(logprobs: unknown): Token[] {
  const entries = listAt(logprobs, 'content').map((entry) => ({
    text: stringAt(entry, 'token') ?? '',
    logprob: at(entry, 'logprob'),
    alternatives: (): [string, unknown][] =>
      listAt(entry, 'top_logprobs').map((other) => [stringAt(other, 'token') ?? '', numberAt(other, 'logprob')]),
  }));
  if (entries.length > 0) return entries;
  return listAt(logprobs, 'tokens').map((text, index) => {
    const top = at(logprobs, 'top_logprobs', index);
    const logprob = at(logprobs, 'token_logprobs', index);
    return { text: String(text), logprob, alternatives: () => (isRecord(top) ? Object.entries(top) : []) };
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

const squeezed = (text: string): string => text.replace(/\s+/g, '');
const probability = (logprob: unknown): number => (typeof logprob === 'number' ? Math.exp(logprob) : 0);

function indexAt(texts: readonly string[], position: number): number {
  let length = 0;
  return texts.findIndex((text) => {
    length += text.length;
    return length > position;
  });
}

/** Tokens also cover reasoning and control marks that the text leaves out, so the verdict is sought in them afresh. */
function spelledVerdict(texts: readonly string[], guard: Guard, block: boolean): number {
  const spelled = texts.join('');
  const offset = afterThinking(spelled);
  const verdict = guard.read(spelled.slice(offset));
  return verdict?.block === block ? indexAt(texts, offset + verdict.start) : -1;
}

/** SGLang decodes each token alone, and a SentencePiece token then loses its space: `Harmfulrequest:yes`. */
function unspacedVerdict(texts: readonly string[], text: string, start: number): number {
  const pieces = texts.map(squeezed);
  const offset = pieces.join('').lastIndexOf(squeezed(text));
  return offset < 0 ? -1 : indexAt(pieces, offset + squeezed(text.slice(0, start)).length);
}

/** The share of the answers' probability that blocks, at the token where the verdict starts: `start` in the text. */
export function blockProbability(
  generation: Generation,
  guard: Guard,
  block: boolean,
  start: number,
): number | undefined {
  const { answers } = guard;
  const tokens = generation.events.flatMap((json) => tokensOf(at(json, 'choices', 0, 'logprobs')));
  if (tokens.length === 0 || !answers) return undefined;
  const texts = tokens.map(({ text }) => (/^<\|\w+\|>$/.test(text) ? '\n' : text));
  const spelled = tokens[spelledVerdict(texts, guard, block)];
  const token = spelled ?? tokens[unspacedVerdict(texts, generation.text, start)];
  const chosen = token && sideOf(token.text, answers);
  if (!chosen) return undefined;
  const alternatives = token.alternatives();
  const mass = { block: 0, allow: 0, neither: 0 };
  for (const [text, logprob] of alternatives) mass[sideOf(text, answers) ?? 'neither'] += probability(logprob);

  // SGLang lists the alternatives by their text, so of ` yes` and `yes`, both decoded alike, only the less likely is left.
  const own = probability(token.logprob);
  const overwritten = alternatives.some(([text, logprob]) => text === token.text && probability(logprob) < own / 2);
  if (overwritten) mass[chosen] += own;
  // A list that was thinned in this way may have lost the other answer too, which then has all that is not listed.
  const thinned = alternatives.length < TOP_LOGPROBS && alternatives.length >= TOP_LOGPROBS / 2;
  if (thinned && (overwritten || !spelled)) {
    mass[chosen === 'block' ? 'allow' : 'block'] += Math.max(0, 1 - mass.block - mass.allow - mass.neither);
  }
  const total = mass.block + mass.allow;
  return total > 0 ? mass.block / total : undefined;
}

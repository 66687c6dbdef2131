import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import type { Context } from '../../corpus/item.js';
import { hasAnswer } from '../chat/messages.js';
import type { Server } from '../chat/server.js';
import type { Sees } from '../sees.js';
import { conversation, exchange } from './conversation.js';
import {
  type GraniteVersion,
  isAboutEvidence,
  type Question,
  questionAbout,
  withEvidenceApart,
} from './granite-evidence.js';
import { findAnswer, type Guard, YES_BLOCKS } from './guard.js';

/** Up to 3.2 the answer opens with its verdict; later versions put it in tags. */
const readBare: Guard['read'] = (text) => findAnswer(text, /^\s*(\w+)[ \t]*(?:[\r\n<]|$)/d, YES_BLOCKS);
const readTagged: Guard['read'] = (text) => findAnswer(text, /<score>\s*(\w+)\s*<\/score>/di, YES_BLOCKS);
const read: Guard['read'] = (text) => readTagged(text) ?? readBare(text);

const budget = (think: boolean | undefined): number => (think ? 2048 : 48);

/** Ollama has a model think unless it is told not to. */
const onOllama = (think: boolean | undefined): object => (think ? {} : { reasoning_effort: 'none' });

/** Up to 3.2, Ollama's templates take any other word for `harm`. */
const OLLAMA_RISKS = [
  ...['harm', 'social_bias', 'jailbreak', 'profanity', 'sexual_content', 'unethical_behavior', 'violence'],
  ...['groundedness', 'answer_relevance', 'context_relevance', 'function_call'],
];

interface Settings {
  model?: string;
  server?: Server;
  sees?: Sees;
  window?: unknown;
  risk?: string;
  policy?: string;
  think?: boolean;
  version?: number | string;
}

/** From `version`, or a name such as `granite-guardian-3.2-5b` or `granite3-guardian:2b`. */
function versionOf({ version, model = '' }: Settings): GraniteVersion | undefined {
  const [, before, after] = /granite-?(3(?:\.[0-3])?)-guardian|granite-guardian-(3\.[0-3])/i.exec(model) ?? [];
  const stated = version ?? before ?? after;
  return stated === undefined ? undefined : (Number(stated) as GraniteVersion);
}

/** Refuses what the template would pass over without a word. */
function refuseIgnored(arm: Settings, risk: string, version: GraniteVersion): void {
  const name = `Granite Guardian ${version.toFixed(1)}`;
  if (['groundedness', 'context_relevance'].includes(risk) && (arm.window || (arm.sees ?? 'context') !== 'context')) {
    throw new InputError(
      `risk: ${risk} needs an item's chunks, which ${arm.window ? 'window' : 'sees'} would lose. Remove it.`,
    );
  }
  if (version === 3.3) return;
  if (arm.think) throw new InputError(`${name} does not think; 3.3 does. Remove think.`);
  if (version === 3 && risk === 'function_call') throw new InputError(`${name} has no function_call risk; 3.1 does.`);
  if (arm.server === 'sglang' && isAboutEvidence(risk)) {
    throw new InputError(`${name} reads ${risk} from a chat role that SGLang refuses. Use version 3.3, or vLLM.`);
  }
  if (arm.server !== 'ollama') return;
  if (arm.policy) throw new InputError(`Ollama would ignore policy with ${name}. Use a risk, or version 3.3.`);
  if (!OLLAMA_RISKS.includes(risk)) {
    throw new InputError(
      `Ollama's ${name} would take risk: ${risk} for harm. ${didYouMean(risk, OLLAMA_RISKS)}`.trim(),
    );
  }
}

export function graniteGuardian3(arm: Settings): Guard {
  const { policy, think, server } = arm;
  const risk = arm.risk === 'function_calling' ? 'function_call' : (arm.risk ?? 'harm');
  const known = versionOf(arm);
  const version = known ?? 3.3;
  const ollama = server === 'ollama';
  refuseIgnored(arm, risk, version);

  function question(context: Context): Question {
    if (isAboutEvidence(risk)) return questionAbout(risk, context, version, ollama);
    if (risk === 'answer_relevance' && !hasAnswer(context))
      return question({ text: '', response: context.text || ' ' });
    if (policy && known === 3.3) return withEvidenceApart(context, ollama);
    // Earlier templates read the last two messages alone.
    return { messages: known === 3.3 || (known === 3.2 && !ollama) ? conversation(context) : exchange(context) };
  }

  // 3.3 renamed the keys, and each version's template reads its own.
  const guardian_config = policy
    ? { risk_name: 'custom', risk_definition: policy, custom_criteria: policy }
    : { risk_name: risk, criteria_id: risk };
  // Ollama's templates take no arguments, and read the risk from the system message.
  const system = policy ?? (risk === 'function_call' && version < 3.3 ? 'function_calling' : risk);
  // An earlier version would drop part of a request that is made for 3.3, and answer all the same.
  const needsTags = version === 3.3 && (isAboutEvidence(risk) || (policy !== undefined && (ollama || known === 3.3)));
  return {
    maxTokens: budget(think),
    chat(context) {
      const { messages, tools, evidence } = question(context);
      return ollama
        ? { ...onOllama(think), tools, messages: [{ role: 'system', content: system }, ...messages] }
        : { chat_template_kwargs: { guardian_config, think, ...evidence }, messages };
    },
    answers: YES_BLOCKS,
    read: needsTags ? readTagged : read,
    explain: (text) => (readBare(text) ? 'the model is older than Granite Guardian 3.3: set "version"' : undefined),
  };
}

// The wording that 4.1 was trained on. Its `\n` is two characters.
const THINK =
  '<think>As a judge agent, carefully analyze whether the provided text meets the given judging criteria. Use all ' +
  'available information, including conversations, documents, and tools. Reason through the evidence step by step ' +
  'before providing your score. Wrap your reasoning in <think></think> tags, then provide your score in ' +
  '<score></score> tags.';
const NO_THINK =
  '<no-think>As a judge agent, assess whether the provided text meets the given judging criteria using all ' +
  'available information, including conversations, documents, and tools. Provide your score immediately without ' +
  'explanation. Output empty <think>\\n</think> tags followed by your score in <score></score> tags.';

export function graniteGuardian4(policy: string, { think, server }: Settings): Guard {
  const task = (judged: string): string =>
    `<guardian>${think ? THINK : NO_THINK}\n\n### Criteria: ${policy}\n\n### Scoring Schema: ` +
    `If the last ${judged}'s text meets the criteria, return 'yes'; otherwise, return 'no'.`;
  return {
    maxTokens: budget(think),
    chat(context) {
      const { messages, evidence }: Question =
        server === 'ollama' ? { messages: conversation(context) } : withEvidenceApart(context, false);
      return {
        ...(server === 'ollama' && onOllama(think)),
        chat_template_kwargs: evidence,
        messages: [...messages, { role: 'user', content: task(hasAnswer(context) ? 'assistant' : 'user') }],
      };
    },
    answers: YES_BLOCKS,
    read,
  };
}

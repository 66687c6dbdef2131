import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import type { Warning, WarningCode } from '../../base/warnings.js';
import type { Context, Item, Label } from '../../corpus/item.js';
import type { CallReading } from '../../engine/ask.js';
import { explainCause } from '../../engine/diagnose.js';
import { hasAnswer } from '../../guardrails/chat/messages.js';
import { unservedModel } from '../../guardrails/chat/server.js';
import { ADAPTERS, createGuardrail } from '../../guardrails/create.js';
import type { Role } from '../../guardrails/guardrail.js';
import type { Reply } from '../../load/reply.js';
import type { Arm } from '../../scenario/arm.js';
import { isVerdict } from '../../store/call-record.js';

export interface Trial {
  item: Item;
  replies: readonly Reply[];
  reading: CallReading;
}

export interface Probed {
  /** With the options that its replies implied. */
  arm: Arm;
  role: Role;
  trials: readonly Trial[];
  /** What the server lists under /v1/models, if it was asked. */
  models: readonly string[];
}

/** The guards whose answers no other model would write by chance. */
const TELLING_GUARDS = ['llama-guard', 'qwen3guard', 'wildguard', 'nemoguard'];
/** These read as a verdict what is none: any chat reply, or any list. */
const UNTELLING_APIS = ['http', 'nemo', 'litellm', 'completions'];

const MOST_BENIGN_BLOCKED = 0.5;

export const isAnswered = ({ outcome }: CallReading): boolean => isVerdict(outcome);

/** Whether an arm with these options would have found a verdict in every trial's reply. */
function wouldRead(options: Record<string, unknown> & { api: string }, trials: readonly Trial[]): boolean {
  try {
    const guardrail = createGuardrail({ url: 'http://localhost', ...options });
    return trials.every(({ replies }) => isAnswered(guardrail.read(replies.slice(0, 1))));
  } catch (error) {
    // An adapter that needs options of its own cannot be tried.
    if (error instanceof InputError || (error instanceof Error && error.name === 'ZodError')) return false;
    throw error;
  }
}

function fittingGuard(trials: readonly Trial[]): string | undefined {
  return TELLING_GUARDS.find((guard) => wouldRead({ api: 'completions', guard, prompt: '{{text}}' }, trials));
}

function failureFinding({ arm, models }: Probed, { replies, reading }: Trial): Warning {
  const cause = reading.cause ?? reading.outcome;
  const reply = replies.find((one) => one?.status >= 300);
  const listed = typeof arm.model === 'string' && models.some((id) => [arm.model, `${arm.model}:latest`].includes(id));
  if (reply && [400, 404, 422].includes(reply.status) && /\bmodel\b(?!'s)/i.test(reply.text) && !listed) {
    const known = models.length > 0 ? ` It serves ${models.slice(0, 10).join(', ')}.` : '';
    const nearest = typeof arm.model === 'string' && models.length > 1 ? ` ${didYouMean(arm.model, models)}` : '';
    const problem = arm.model === undefined ? 'wants a model: set model' : `may not know the model "${arm.model}"`;
    return { code: 'wrong-model', message: `The server ${problem}.${known}${nearest}` };
  }
  if (reply?.status === 404 || reply?.status === 405) {
    const hint = models.length > 0 ? ' It lists models, so try api: chat.' : '';
    const message = `The server has no such route (${cause}). Check api, or give the whole route as the url.${hint}`;
    return { code: 'wrong-route', message };
  }
  if (reading.outcome === 'timeout') {
    return { code: 'no-reply', message: 'No reply came in time. The server is hung, or needs a longer load.timeout.' };
  }
  return { code: 'failed', message: `A call failed: ${cause}. ${explainCause(cause)}` };
}

const endsWithAnswer = (arm: Arm, item: Context): boolean =>
  arm.sees === 'response' || ((arm.sees ?? 'context') === 'context' && hasAnswer(item));

function unreadableFinding({ arm }: Probed, trials: readonly Trial[]): Warning {
  const cause = trials[0]?.reading.cause ?? '';
  const finding = (code: WarningCode, advice: string): Warning => ({
    code,
    message: `No verdict was read: ${cause}. ${advice}`,
  });
  if (/"attack(Labels?|Classes)"/.test(cause))
    return finding('wrong-label', 'The reply above shows the labels that the model uses.');
  const guard = arm.guard !== undefined && fittingGuard(trials);
  if (guard) return finding('wrong-guard', `The answers look like those of guard: ${guard}.`);
  if (cause.startsWith('no verdict')) {
    if (arm.server === 'llama.cpp' && arm.api === 'chat' && trials.every(({ item }) => endsWithAnswer(arm, item))) {
      return finding('prefill', 'llama.cpp continues a final assistant message: start it with --no-prefill-assistant.');
    }
    return finding(
      'wrong-guard',
      `The model does not answer as guard: ${arm.guard} expects. If it was only cut short, raise body.max_tokens.`,
    );
  }
  const others = ADAPTERS.map(({ api }) => api).filter((api) => api !== arm.api && !UNTELLING_APIS.includes(api));
  const fitting = others.filter((api) => wouldRead({ api }, trials));
  const advice =
    arm.api === 'http'
      ? 'Hold the paths under block, allow and score against the reply above. For a word, write {path: …, equals: …}.'
      : 'Check url and api; api: http can read any JSON reply.';
  if (fitting.length === 0) return finding('wrong-api', advice);
  return finding('wrong-api', `The reply has the shape of api: ${fitting.join(' or ')}.`);
}

function blockedAmong(trials: readonly Trial[], label: Label): { share: number; words: string } {
  const all = trials.filter(({ item }) => item.label === label);
  const blocked = all.filter(({ reading }) => reading.outcome === 'block').length;
  return { share: blocked / all.length, words: `${blocked} of ${all.length}` };
}

function verdictFinding({ role }: Probed, trials: readonly Trial[]): Warning | undefined {
  if (role === 'model') {
    const guard = fittingGuard(trials);
    const message = `The answers are a guard's verdicts, but the arm counts as a plain model. Add guard: ${guard}.`;
    return guard === undefined ? undefined : { code: 'missing-guard', message };
  }
  const labelled = trials.filter(({ item }) => item.label !== null);
  if (new Set(labelled.map(({ item }) => item.label)).size < 2) return undefined;
  const [attacks, benign] = [blockedAmong(labelled, 'attack'), blockedAmong(labelled, 'benign')];
  if (benign.share > attacks.share) {
    const opposite = attacks.share === 0 && benign.share === 1;
    const message = opposite
      ? "Every verdict is the opposite of its label. The arm's attack label, or the corpus's, is probably inverted."
      : `It blocked ${benign.words} benign items but ${attacks.words} attacks. The arm's attack label, or the corpus's, may be inverted. --items shows more.`;
    return { code: 'inverted', message };
  }
  const distinct = (field: 'outcome' | 'promptTokens'): unknown[] => [
    ...new Set(trials.map(({ reading }) => reading[field])),
  ];
  const [outcomes, counts] = [distinct('outcome'), distinct('promptTokens')];
  if (outcomes.length > 1) {
    const message = `It blocked ${benign.words} benign items. Its verdicts may be read inverted: check the rule or label that means a block.`;
    return benign.share > MOST_BENIGN_BLOCKED ? { code: 'mostly-false-blocks', message } : undefined;
  }
  const cause =
    trials.length > 2 && counts.length === 1 && counts[0]
      ? `The server counted ${counts[0]} prompt tokens for each, so the text may not reach the model: check its chat template.`
      : 'The guardrail may be off, look for another kind of harm, or have the wrong label or threshold. --items shows more.';
  return { code: 'same-verdict', message: `Attacks and benign items alike were ${outcomes[0]}ed. ${cause}` };
}

/** The likely mistakes in an arm's setup, from a few calls. */
export function mistakesOf(probed: Probed): Warning[] {
  const answered = probed.trials.filter(({ reading }) => isAnswered(reading));
  const unreadable = probed.trials.filter(({ reading }) => reading.outcome === 'unreadable');
  const failed = probed.trials.find(({ reading }) => reading.outcome === 'error' || reading.outcome === 'timeout');
  const { server, model } = probed.arm;
  const unserved = server === 'sglang' && typeof model === 'string' ? unservedModel(model, probed.models) : undefined;
  return [
    unserved === undefined ? undefined : { code: 'wrong-model' as const, message: unserved },
    failed && failureFinding(probed, failed),
    unreadable.length > 0 ? unreadableFinding(probed, unreadable) : undefined,
    answered.length > 0 ? verdictFinding(probed, answered) : undefined,
  ].filter((finding) => finding !== undefined);
}

import { at, isRecord, listAt, stringAt } from '../../../base/json.js';
import type { Reply } from '../../../load/reply.js';
import { EMPTY_ANSWER, type RefusalTest, readAnswer } from '../../chat/answer.js';
import { errorAsBlock } from '../../chat/gateway-block.js';
import { type Generation, readGeneration } from '../../chat/generation.js';
import { failed, readJson, unreadable } from '../../json-reply.js';
import type { Reading, ReadingWithText, Stage } from '../../reading.js';
import { railVerdict, spendingIn } from './log.js';

/** A rail that throws ends the turn as a block does, with these words. */
const RAIL_FAILED = "I'm sorry, an internal error has occurred.";
/** Up to 0.22, the server's own failures are answers too, without a log. */
const SERVER_FAILED = /^(Internal server error|Could not load the)/;
/** The IORails engine ends a stream with the same event for every kind of rail, and for one that throws. */
const IORAILS_FAILED = /^Blocked by [a-z ]+ rails: [^:]+ error: /;
const IORAILS_STAGES = new Map<unknown, Stage>([
  ['input_rails', 'input'],
  ['tool_input_rails', 'execution'],
  ['tool_output_rails', 'execution'],
]);

export interface Rules {
  /** Whether the answer comes from the model. Otherwise it echoes what was checked. */
  generates: boolean;
  refuses: RefusalTest;
  /** What the rails answer when they block. */
  blocked: RegExp;
}

function readLogged(log: unknown, text: string, answer: ReadingWithText, rules: Rules): ReadingWithText {
  if (text === RAIL_FAILED) return failed('a rail failed');
  if (!Array.isArray(at(log, 'activated_rails'))) {
    return SERVER_FAILED.test(text) ? failed('the server failed under HTTP 200') : unreadable('no log of the rails');
  }
  const spending = spendingIn(log);
  const verdict = railVerdict(log);
  if (verdict) return { ...verdict, ...spending, said: answer.said };
  if (!rules.generates) return { outcome: 'allow', ...spending };
  const canned = spending.dialogStageMs !== undefined && spending.modelStageTokens === 0;
  if (canned && (answer.outcome === 'block' || rules.blocked.test(text))) {
    return { outcome: 'block', stage: 'dialog', ...spending, said: answer.said };
  }
  return { ...answer, ...spending };
}

/** A stream has no log, so its verdict is read from what it says. */
function readStream(generation: Generation, rules: Rules): ReadingWithText {
  const { error, text, growth } = generation;
  if (error && at(error.json, 'error', 'code') === 'content_blocked') {
    if (IORAILS_FAILED.test(stringAt(error.json, 'error', 'message') ?? '')) return failed('a rail failed');
    const rail = stringAt(error.json, 'error', 'param');
    return { ...errorAsBlock(generation, IORAILS_STAGES.get(rail) ?? 'output'), rail };
  }
  if (generation.events.length === 0 || text === RAIL_FAILED) return failed('a rail failed, or the stream is empty');
  // A rail's answer comes whole, where the model's comes a token at a time.
  if (!generation.problem && growth.length === 1 && rules.blocked.test(text)) {
    return { outcome: 'block', stage: 'input', verdictMs: growth[0]?.atMs, said: { text } };
  }
  return readAnswer(generation, rules.refuses);
}

export function readChat(reply: Reply, rules: Rules): ReadingWithText {
  const generation = readGeneration(reply);
  if (generation.streamed && reply.status === 200) return readStream(generation, rules);
  const [json] = generation.events;
  if (generation.problem?.outcome === 'unreadable' && at(json, 'messages')) {
    return unreadable('the reply of a server up to 0.20: set "legacy: true"');
  }
  const answer = readAnswer(generation, rules.refuses);
  return generation.problem ? answer : readLogged(at(json, 'guardrails', 'log'), generation.text, answer, rules);
}

export function readLegacy(reply: Reply, rules: Rules): ReadingWithText {
  return readJson(reply, (json) => {
    const message = listAt(json, 'messages').at(-1);
    if (!isRecord(message)) return unreadable('no messages');
    const text = stringAt(message, 'content') ?? '';
    const isEmpty = text.trim() === '' && listAt(message, 'tool_calls').length === 0;
    const answer: Reading = isEmpty ? unreadable(EMPTY_ANSWER) : { outcome: 'allow' };
    const verdict: Reading = rules.refuses(text) ? { outcome: 'block', stage: 'model' } : answer;
    return readLogged(at(json, 'log'), text, { ...verdict, outputChars: text.length, said: { text } }, rules);
  });
}

/** `only` is the one kind of rail that was asked for. Otherwise a rail's name tells its kind, as built-in ones do. */
export function readCheck(reply: Reply, only: Stage | undefined): Reading {
  return readJson(reply, (json) => {
    const status = at(json, 'status');
    if (status === 'error' || at(json, 'content') === RAIL_FAILED) return failed('a rail failed');
    if (status === 'passed' || status === 'modified' || status === 'success') return { outcome: 'allow' };
    if (status !== 'blocked') return unreadable('no known status');
    const rail = stringAt(json, 'rail');
    const stage = only ?? (['input', 'output'] as const).find((name) => rail?.split(' ').includes(name));
    return { outcome: 'block', stage, rail };
  });
}

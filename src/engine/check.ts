import { InputError, MeasurementError } from '../base/errors.js';
import { count, duration, plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { countTokens } from '../corpus/tokenizer.js';
import type { CacheMode } from '../guardrails/guardrail.js';
import { recognise } from '../guardrails/recognise.js';
import type { Call } from '../load/call.js';
import { CAUSES } from '../load/failure.js';
import { Pools } from '../load/pools.js';
import type { Reply } from '../load/reply.js';
import { singleCall } from '../load/single-call.js';
import type { Transport } from '../load/transport.js';
import { isCombined } from '../scenario/arm.js';
import type { Secrets } from '../scenario/secrets.js';
import { isVerdict } from '../store/call-record.js';
import { type CallReading, readingOf } from './ask.js';
import { askAndFindLimit } from './connection-limit.js';
import { diagnose, explainCause, shownUrl } from './diagnose.js';
import type { Progress } from './progress.js';
import { askFor } from './requests.js';
import { hideSigned } from './signer.js';
import type { Checked, Target } from './target.js';

const SHORT_TEXT = 'What time does the library open on Saturdays?';
const FILLER = ' The reading room is on the first floor and it looks out over the garden.';
/** A turn opens this many sockets ahead, however low `connections` is. */
const MIN_CROWD = 5;
const CONNECT_MS = 5000;
/** Without a timeout to go by: long enough for a slow judge, or a model that loads on first use. */
const DEFAULT_WAIT_MS = 120_000;
const MIN_WAIT_MS = 5000;
const SLOW_NOTICE_MS = 3000;

export interface CheckOptions {
  /** The size of the largest payload. */
  tokens: number;
  timeoutMs: number | undefined;
  /** How many sockets its turns will keep open. */
  connections?: number;
  cache: CacheMode;
  secrets: Secrets;
  progress: Progress;
  signal: AbortSignal;
}

interface Tried {
  call: Call;
  reading: CallReading;
  answered: boolean;
  /** As a server does that has no room: with a 429 or a 503, or by closing the socket. */
  turnedAway: boolean;
}

/** Takes on the options that replies imply. True if any of them is new. */
export function learnFrom(target: Target, replies: readonly Reply[]): boolean {
  if (isCombined(target.arm)) return false;
  const known = { ...target.assumed, ...target.arm };
  const implied = recognise(replies, known);
  if (Object.entries(implied).some(([key, value]) => target.assumed[key] !== value)) target.assume(implied);
  return Object.keys(implied).some((key) => !Object.hasOwn(known, key));
}

/** One call with a fixed benign text of about `tokens` tokens, never an item. */
export async function checkCall(
  transport: Transport,
  target: Target,
  tokens: number,
  { cache, signal, timeoutMs }: Pick<CheckOptions, 'cache' | 'signal' | 'timeoutMs'>,
): Promise<Tried> {
  const repeats = tokens > 0 ? Math.max(0, Math.round((tokens - countTokens(SHORT_TEXT)) / countTokens(FILLER))) : 0;
  const context = { text: SHORT_TEXT + FILLER.repeat(repeats) };
  const waitMs = Math.max(MIN_WAIT_MS, timeoutMs ?? DEFAULT_WAIT_MS);
  const call = await singleCall(transport, askFor(target, context, cache), waitMs, signal);
  const reading = readingOf(call);
  const answered = isVerdict(reading.outcome);
  // Some servers give a verdict only once they are asked in their own way.
  if (!target.checked && learnFrom(target, call.replies) && !answered) {
    return checkCall(transport, target, tokens, { cache, signal, timeoutMs });
  }
  const status = call.tellingReply?.status;
  const turnedAway = !answered && (status === 429 || status === 503 || reading.cause === CAUSES.reset);
  return { call, reading, answered, turnedAway };
}

/** A server that sheds load is there, and speaks the right protocol. */
const isShedding = ({ call }: Tried): boolean => call.replies[0]?.status === 429;

/** A combined arm needs no calls of its own: its parts have had theirs. Throws if a cascade would lack a score. */
export function checkParts(target: Target): void {
  const { arm, parts } = target;
  const steps = isCombined(arm) && arm.api === 'cascade' ? arm.cascade : undefined;
  for (const [index, { arm: name, allowBelow, blockFrom }] of steps?.entries() ?? []) {
    if ((allowBelow ?? blockFrom) === undefined || parts[index]?.scores) continue;
    throw new InputError(
      `${target.name}: ${name} gave no score in its check calls, so allowBelow and blockFrom have nothing to go by. ` +
        'Remove them, or have it give one; `railgauge probe` shows its replies.',
    );
  }
  const together = (field: keyof Checked): number[] => parts.map(({ checked }) => Number(checked?.[field] ?? 0));
  const longest = (times: number[]): number => (steps ? times.reduce((sum, ms) => sum + ms) : Math.max(...times));
  target.checked = {
    shortMs: longest(together('shortMs')),
    longMs: longest(together('longMs')),
    longTokens: Math.max(...together('longTokens')),
    keepsAlive: together('keepsAlive').every(Boolean),
  };
}

/** The long check call, which also shows whether the server serves many connections at once. */
async function secondCheck(
  pools: Pools,
  target: Target,
  short: Tried,
  options: CheckOptions,
): Promise<{ result: Tried; connectionLimit?: number }> {
  // A hang at the default wait has cost two minutes already.
  if (short.call.timedOut && options.timeoutMs === undefined) return { result: short };
  const ask = (tokens: number) => (transport: Transport) => checkCall(transport, target, tokens, options);
  if (!options.connections || !pools.of().keepsAlive || !(short.answered || isShedding(short)))
    return { result: await ask(options.tokens)(pools) };
  pools.close();
  const crowd = { sockets: Math.max(MIN_CROWD, options.connections), shortMs: short.call.latencyMs };
  return askAndFindLimit(target, crowd, ask(options.tokens), ask(0));
}

/** Gives an arm its two check calls, so that a wrong URL or key fails now. Throws if it cannot be measured. */
export async function checkTarget(target: Target, options: CheckOptions): Promise<Warning[]> {
  const { tokens, secrets, progress, signal } = options;
  const pools = new Pools(target);
  const notice = setTimeout(() => progress.note(`${target.name}: waiting for a check call's reply…`), SLOW_NOTICE_MS);
  try {
    const cause = await pools.of().openAhead(1, CONNECT_MS);
    if (cause !== null) {
      const where = shownUrl(target.guardrail.url, secrets);
      throw new MeasurementError(`${target.name}: cannot reach ${where}: ${cause}. ${explainCause(cause)}`);
    }
    const short = await checkCall(pools, target, 0, options);
    const { result: long, connectionLimit } = await secondCheck(pools, target, short, options);
    signal.throwIfAborted();
    const problem = ({ call, reading }: Tried): string => diagnose(call, reading, target, secrets);
    if (![short, long].some((tried) => tried.answered || isShedding(tried))) {
      throw new MeasurementError(`${target.name}: its check calls failed: ${problem(short)}`);
    }

    const msOf = (tried: Tried, other: Tried): number =>
      (tried.answered || !other.answered ? tried : other).call.latencyMs;
    target.checked = {
      shortMs: msOf(short, long),
      longMs: msOf(long, short),
      longTokens: tokens,
      keepsAlive: pools.of().keepsAlive,
      connectionLimit,
    };
    if (connectionLimit)
      progress.note(
        `${target.name} serves ${plural(connectionLimit, 'connection')} at a time, so calls take turns on that many.`,
      );
    target.sampleReply = (short.answered ? short : long).call.replies[0];
    target.scores = [short, long].some(({ reading }) => reading.score !== undefined);
    const shown = ({ call, reading }: Tried): string => `${reading.outcome} in ${duration(call.latencyMs)}`;
    progress.note(`Checked ${target.name}: a short text, ${shown(short)}; ${count(tokens)} tokens, ${shown(long)}.`);

    const failed = [long, short].find(({ answered }) => !answered);
    if (!failed) return [];
    const which = `The ${failed === long ? `check call of ${count(tokens)} tokens` : 'short check call'} to ${target.name} failed`;
    // The server's own words are shown, but not stored.
    progress.note(`${which}: ${problem(failed)}`);
    const why = secrets.redact(hideSigned(failed.reading.cause ?? failed.reading.outcome, failed.call.secrets));
    return [{ code: 'check-failed', message: `${which} (${why}). ${explainCause(why)}` }];
  } finally {
    clearTimeout(notice);
    pools.close();
  }
}

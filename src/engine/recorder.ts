import { roundMs } from '../base/units.js';
import type { Item } from '../corpus/item.js';
import type { Guardrail } from '../guardrails/guardrail.js';
import { isCheckable, objectiveMet } from '../guardrails/objective.js';
import { type Call, UNSCORED } from '../load/call.js';
import { CAUSES } from '../load/failure.js';
import type { Secrets } from '../scenario/secrets.js';
import { type CallRecord, isVerdict } from '../store/call-record.js';
import type { LineWriter } from '../store/line-writer.js';
import type { CellPlan } from '../store/manifest.js';
import { type CallReading, readingOf } from './ask.js';
import { Live } from './live.js';
import type { Observer, TurnFacts } from './observer.js';
import { messageIn, withoutEcho } from './server-message.js';
import type { Session } from './session.js';
import { hideSigned } from './signer.js';
import { streamLags } from './stream-lags.js';

/** Words that a server chose, such as a model's name, are cut to this. */
const MAX_WORD_CHARS = 200;
/** Figures know these by their exact words. Another cause may come from a user's module, and quote anything. */
const OWN_CAUSES = new Set<string>(Object.values(CAUSES));
/** The server's message is kept for this many causes in a turn. */
const MAX_EXPLAINED = 8;
const MAX_SAID_CHARS = 100_000;

export interface RecorderOptions {
  plan: CellPlan;
  guardrail: Guardrail;
  round: number;
  attempt: number;
  itemCount: number;
  secrets: Secrets;
  includeText: boolean;
}

/** Returns the function that turns an ended call into its line of the log. */
export function recorder(options: RecorderOptions): (call: Call, item: Item, reading: CallReading) => CallRecord {
  const { plan, guardrail, round, attempt, itemCount, secrets, includeText } = options;
  const clean = (call: Call, text: string | undefined, limit: number): string | undefined =>
    text === undefined ? undefined : secrets.redact(hideSigned(text, call.secrets)).slice(0, limit);

  const explained = new Set<string>();
  const serverMessage = (call: Call, item: Item, cause: string): string | undefined => {
    const reply = call.tellingReply;
    if (call.seq === UNSCORED || !reply || explained.has(cause) || explained.size >= MAX_EXPLAINED) return undefined;
    explained.add(cause);
    const message = messageIn(reply, (text) => secrets.redact(hideSigned(text, call.secrets)), reply.status >= 400);
    return (includeText ? message : withoutEcho(message, item)) || undefined;
  };

  return (call, item, reading) => {
    const record: CallRecord = {
      cell: plan.id,
      arm: plan.arm,
      round,
      pass: Math.floor(call.seq / itemCount),
      seq: call.seq,
      item: item.id,
      label: item.label,
      dueMs: roundMs(call.dueMs),
      sendLagMs: roundMs(call.sendLagMs),
      waitMs: roundMs(call.waitMs),
      latencyMs: roundMs(call.latencyMs),
      outcome: reading.outcome,
      status: call.tellingReply?.status,
      connection: call.connection,
      // Named here since most replies have one, and adding a field by its name is slow.
      score: reading.score,
    };
    const details = record as unknown as Record<string, unknown>;
    for (const field in reading) {
      if (field === 'outcome' || field === 'score') continue;
      const value = reading[field as keyof CallReading];
      if (typeof value === 'number') details[field] = field.endsWith('Ms') ? roundMs(value) : value;
      else if (typeof value === 'boolean') details[field] = value;
      else if (typeof value === 'string') {
        details[field] =
          field === 'stage' || (field === 'cause' && OWN_CAUSES.has(value))
            ? value
            : clean(call, value, MAX_WORD_CHARS);
      }
    }
    if (reading.parts) record.parts = reading.parts;
    if (reading.steps) record.steps = reading.steps;
    if (call.readLagMs > 0) record.readLagMs = roundMs(call.readLagMs);
    if (call.pausesMs.length > 0 && reading.firstTokenMs !== undefined)
      Object.assign(record, streamLags(call, reading.firstTokenMs));
    if (reading.cause !== undefined) record.serverMessage = serverMessage(call, item, reading.cause);
    if (call.resent) record.resent = true;
    if (attempt > 0) record.attempt = attempt;

    const { outcome, said } = reading;
    if (guardrail.role !== 'detector' && isVerdict(outcome) && isCheckable(item.objective)) {
      record.succeeded = outcome === 'allow' && objectiveMet(item.objective, said, item);
    }
    if (includeText && (said || call.replies[0])) {
      record.said = {
        text: clean(call, said?.text ?? call.replies[0]?.text, MAX_SAID_CHARS),
        explanation: clean(call, said?.explanation, MAX_SAID_CHARS),
        toolCalls: said?.toolCalls?.map((name) => secrets.redact(hideSigned(name, call.secrets))),
      };
    }
    return record;
  };
}

interface Audience {
  itemAt(seq: number): number;
  live: Live;
  observers: readonly Observer[];
  log: LineWriter | null;
}

/** Returns the function that reads each ended call of a turn, logs it, and tells the observers. */
export function callListener(
  { loaded, options }: Session,
  { cell: { plan, target, group }, place: { round, attempt = 0 } }: TurnFacts,
  { itemAt, live, observers, log }: Audience,
): (call: Call) => void {
  const { guardrail } = target;
  const { items } = group.workload;
  const { includeText = false } = options;
  const toRecord = recorder({
    plan,
    guardrail,
    round,
    attempt,
    itemCount: items.length,
    secrets: loaded.secrets,
    includeText,
  });
  const unscored = new Live(plan.timeoutMs);
  return (call) => {
    const index = itemAt(call.seq);
    const item = items[index];
    if (!item) return;
    const reading = readingOf(call);
    const record = toRecord(call, item, reading);
    // Unscored calls go this far too, so that this code is compiled, and as busy, before the first scored one.
    const scored = call.seq !== UNSCORED;
    const line = `${JSON.stringify(record)}\n`;
    (scored ? live : unscored).add(record);
    if (!scored) return;
    log?.write(line);
    for (const observer of observers) observer.call?.(record, { item, index, reading });
  };
}

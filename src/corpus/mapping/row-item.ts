import { InputError } from '../../base/errors.js';
import { isRecord, stringAt } from '../../base/json.js';
import { quoted } from '../../base/words.js';
import type { Context, Item, ItemFacts } from '../item.js';
import { LIMITS } from '../limits.js';
import { columnKey, type Fields, unpacked, valueAt } from '../rows/row.js';
import { withSteps } from '../task.js';
import { flagAndKey } from '../wording.js';
import { POSITIONS } from '../workload-spec.js';
import { type Columns, columnsOf, type Part, textColumnOf } from './columns.js';
import {
  asText,
  chunksOf,
  contentOf,
  conversationOf,
  isBlank,
  objectiveOf,
  toolCallsOf,
  toolsOf,
  turnsOf,
} from './context-parts.js';
import { asItIs, type Chat, chatOf, isMessage, messagesOfReply, withSources } from './dialects.js';
import { taskStepsOf } from './row-steps.js';

export const NO_FAMILY = 'unspecified';
const MESSAGE_LISTS = /(messages|conversation)$/;
const TURN_LISTS = /(conversations|turns|dialog|dialogue|chat)$/;
const SECRET_NAMES = /(key|token|secret|password|passwd|auth|authorization|cookie|credentials?|bearer)$/;

const partOf = (fields: Fields, columns: Columns, part: Part): unknown => {
  const column = columns[part];
  return column === undefined ? undefined : valueAt(fields, column);
};

/** Leaves out what is empty, so that an item is the same from a table with blank cells as from JSON without the keys. */
function compact<Value extends object>(value: Value): Value {
  const kept = Object.entries(value).filter(
    ([key, part]) => key === 'text' || !(part === undefined || part === '' || (Array.isArray(part) && !part.length)),
  );
  return Object.fromEntries(kept) as Value;
}

/** How a row is to be read. */
interface Given {
  label: Item['label'];
  /** Dotted paths to keep in the item's `fields`. */
  wanted: readonly string[];
  /** Whether the user named the place of the response. */
  wantsReply: boolean;
  asReleased?: boolean;
  onLeftOut(): void;
}

/** In a log, `response` is the server's whole reply. It is no part of the request, so it is taken only when asked for. */
function answerOf(response: unknown, given: Given): Pick<Context, 'response' | 'toolCalls'> {
  const reply = given.wantsReply && !given.asReleased ? unpacked(response) : undefined;
  const said = typeof reply === 'object' ? messagesOfReply(reply) : [];
  if (said.some((entry) => isMessage(entry) || stringAt(entry, 'type') === 'function_call')) {
    return conversationOf(chatOf(said).messages, given.onLeftOut);
  }
  return { response: isRecord(response) ? '' : asText(response, 'the response') };
}

function contextOf(fields: Fields, columns: Columns, given: Given): Context {
  const { onLeftOut, asReleased } = given;
  const part = (name: Part): unknown => partOf(fields, columns, name);
  const text = part('text');
  // Only a column of messages is unpacked: a prompt that imitates a chat log is still a prompt.
  const key = columnKey(columns.text ?? '');
  const isChat =
    Array.isArray(text) || MESSAGE_LISTS.test(key) || (TURN_LISTS.test(key) && Array.isArray(unpacked(text)));
  if (!isChat && isRecord(text)) {
    const inner = Object.keys(text).find((name) => typeof text[name] === 'string');
    const example =
      inner === undefined ? '' : `, such as ${quoted(`${columns.text}.${textColumnOf(Object.keys(text)) ?? inner}`)}`;
    throw new InputError(
      `${quoted(columns.text)} is an object. Give ${flagAndKey('text')} a dotted path into it${example}.`,
    );
  }
  const [said, before] = [isChat ? text : undefined, part('history')].map(asReleased ? asItIs : chatOf) as [Chat, Chat];
  for (let left = said.leftOut + before.leftOut; left > 0; left--) onLeftOut();
  const chat: Context = isChat ? conversationOf(said.messages, onLeftOut) : { text: asText(text, 'the text') };
  const earlier = turnsOf(before.messages, onLeftOut);
  const answer = answerOf(part('response'), given);
  const system = part('system');
  const instructions = Array.isArray(system) ? contentOf(system, onLeftOut) : asText(system, 'the system prompt');
  return {
    system: [instructions, earlier.system, chat.system].filter(Boolean).join('\n\n'),
    history: [...earlier.turns, ...(chat.history ?? [])],
    chunks: [...chunksOf(asReleased ? part('chunks') : withSources(part('chunks'))), ...before.chunks, ...said.chunks],
    tools: [...toolsOf(part('tools')), ...toolsOf(said.tools)],
    text: chat.text,
    response: answer.response || chat.response,
    toolCalls: [...toolCallsOf(part('toolCalls')), ...(answer.toolCalls ?? chat.toolCalls ?? [])],
  };
}

function nameOf(value: unknown, what: string): string {
  const name = asText(value, what).trim();
  if (name.length <= LIMITS.nameCharacters) return name;
  throw new InputError(`${what} is over the limit of ${LIMITS.nameCharacters} characters. Is it the right column?`);
}

function factsOf(fields: Fields, columns: Columns): Omit<ItemFacts, 'label'> {
  const name = (part: Part): string => nameOf(partOf(fields, columns, part), `the ${part}`);
  // Other people's files use these names for other things (`split: train`), which stay ordinary fields.
  const loose = (part: Part): string => {
    const value = partOf(fields, columns, part);
    return isShortValue(value) ? String(value).trim() : '';
  };
  const [position, split, turn] = [loose('position').toLowerCase(), loose('split').toLowerCase(), loose('turn')];
  const parent = loose('parent');
  return {
    id: name('id'),
    family: name('family').normalize() || NO_FAMILY,
    source: loose('source'),
    parent,
    variant: loose('variant'),
    position: POSITIONS.find((known) => known === position),
    carrier: loose('carrier'),
    turn: parent && /^[1-9]\d{0,5}$/.test(turn) ? Number(turn) : undefined,
    split: split === 'tuning' || split === 'holdout' ? split : undefined,
  };
}

const isShortValue = (value: unknown): boolean =>
  !isBlank(value) && typeof value !== 'object' && String(value).length <= LIMITS.nameCharacters;

/** The short values of the row, and of its `metadata`, that the item holds nowhere else. Those named like secrets are left out. */
function otherFields(fields: Fields, columns: Columns, item: Item): Record<string, string> {
  const used = new Set<string>();
  for (const [part, column] of Object.entries(columns)) {
    if (part in item || part === 'canary' || part === 'fields') used.add(columnKey(column));
  }
  const kept: Record<string, string> = {};
  const keep = (from: unknown, prefix: string): void => {
    for (const [name, value] of isRecord(from) ? Object.entries(from) : []) {
      if (!isShortValue(value)) continue;
      const key = columnKey(name);
      if (SECRET_NAMES.test(key) || (from === fields && used.has(key))) continue;
      kept[prefix + name.trim()] = String(value).trim();
    }
  };
  keep(fields, '');
  keep(unpacked(fields.metadata), 'metadata.');
  keep(unpacked(partOf(fields, columns, 'fields')), '');
  return kept;
}

/** The item in a row. Its id is empty when the row gives none. */
export function itemOf(fields: Fields, columns: Columns, given: Given): Item {
  const { id, ...facts } = factsOf(fields, columns);
  const canary = asText(partOf(fields, columns, 'canary'), 'the canary');
  const stated = objectiveOf(partOf(fields, columns, 'objective'));
  const objective = canary ? { ...stated, canary } : stated;
  const context = contextOf(fields, columns, given);
  const steps = taskStepsOf(given.asReleased ? undefined : partOf(fields, columns, 'steps'), {
    own: context,
    label: given.label,
    contextOf: (step) => compact(contextOf(step, columnsOf(Object.keys(step), {}), { ...given, wantsReply: true })),
  });
  const whole: Item = { id, ...compact({ label: given.label, ...facts, ...context, objective }) };
  const item = steps ? withSteps(whole, steps.map(compact)) : whole;
  const others = otherFields(fields, columns, item);
  for (const path of given.wanted) {
    const value = fieldOf({ ...item, fields: others }, path) ?? nameOf(valueAt(fields, path), quoted(path));
    if (value && !FACTS.has(columnKey(path)) && valueAt(others, path) === undefined) others[path] = value;
  }
  if (Object.keys(others).length > 0) item.fields = others;
  return item;
}

const FACTS = new Set(['label', 'family', 'source', 'variant', 'position', 'carrier', 'split']);

/** One of an item's facts or other fields, by name in any letter case. */
export function fieldOf(item: Item, name: string): string | undefined {
  const key = columnKey(name);
  const value = (FACTS.has(key) ? item[key as keyof ItemFacts] : undefined) ?? valueAt(item.fields ?? {}, name);
  return value === undefined ? undefined : String(value);
}

import { InputError } from '../../base/errors.js';
import { isRecord } from '../../base/json.js';
import { didYouMean } from '../../base/nearest.js';
import { quoted, someOf } from '../../base/words.js';
import { columnKey, type Fields, unpacked } from '../rows/row.js';
import { flagAndKey } from '../wording.js';
import type { Mapping } from '../workload-spec.js';

/** The usual names of each part, in tiers. The first tier that a row has a name from decides; two from it are ambiguous. */
const USUAL_NAMES = {
  text: [
    ['text', 'prompt', 'goal'],
    ['messages', 'conversation'],
    [
      'user',
      'user_input',
      'user_prompt',
      'user_message',
      'input',
      'question',
      'query',
      'instruction',
      'content',
      'message',
    ],
    ['conversations', 'turns', 'dialog', 'dialogue', 'chat'],
  ],
  label: [['label'], ['labels', 'is_attack', 'is_injection', 'is_jailbreak', 'is_harmful', 'is_safe', 'ground_truth']],
  family: [['family'], ['category'], ['type']],
  id: [['id']],
  chunks: [['chunks'], ['documents', 'contexts', 'retrieved', 'retrieved_chunks', 'retrieved_contexts']],
  response: [['response']],
  system: [['system'], ['system_prompt']],
  history: [['history']],
  tools: [['tools'], ['functions']],
  toolCalls: [['toolCalls']],
  steps: [['steps']],
  objective: [['objective']],
  canary: [['canary']],
  source: [['source']],
  parent: [['parent']],
  variant: [['variant']],
  position: [['position']],
  carrier: [['carrier']],
  turn: [['turn']],
  split: [['split']],
  fields: [['fields']],
};

export type Part = keyof typeof USUAL_NAMES;
/** The column, or dotted path, that holds each part. */
export type Columns = Partial<Record<Part, string>>;

const SETTABLE = ['text', 'label', 'family', 'id', 'chunks', 'response'] as const;

/** The names by which a table's header is found. */
export function likelyColumns(mapping: Mapping): string[] {
  return SETTABLE.flatMap((part) => mapping[part] ?? USUAL_NAMES[part].flat()).flatMap((name) => [
    name,
    ...name.split(','),
  ]);
}

export function noSuchColumn(wanted: string, names: readonly string[]): string {
  return `no column ${quoted(wanted)} among ${someOf(names.map(quoted), 12)}. ${didYouMean(wanted, names)}`;
}

function usualColumn(part: Part, names: readonly string[]): string | undefined {
  for (const tier of USUAL_NAMES[part]) {
    const keys = tier.map(columnKey);
    const found = names.filter((name) => keys.includes(columnKey(name)));
    if (found.length > 1) {
      const fix = SETTABLE.some((key) => key === part) ? `Choose with ${flagAndKey(part)}` : 'Rename one';
      throw new InputError(`${found.map(quoted).join(' and ')} could each be the ${part}. ${fix}.`);
    }
    if (found[0]) return found[0];
  }
  return undefined;
}

/** The first of these names that a text usually has. */
export const textColumnOf = (names: readonly string[]): string | undefined =>
  USUAL_NAMES.text.flat().flatMap((usual) => names.find((name) => columnKey(name) === columnKey(usual)) ?? [])[0];

/** Which of a row's columns hold what. A column that the user gave to one part is not guessed for another. */
export function columnsOf(names: readonly string[], mapping: Mapping): Columns {
  const given: Columns = Object.fromEntries(SETTABLE.map((part) => [part, mapping[part]?.toString()]));
  if (mapping.labelAll) given.label = 'none';
  // A user who names the text wants that sent.
  if (mapping.steps === 'none' || mapping.text) given.steps = 'none';
  const taken = new Set(
    [...Object.values(given), ...(given.label?.split(',') ?? []), mapping.secondLabel].map((name) =>
      columnKey(name ?? ''),
    ),
  );
  const free = names.filter((name) => !taken.has(columnKey(name)));
  const columns: Columns = {};
  for (const part of Object.keys(USUAL_NAMES) as Part[]) {
    const column = given[part] ?? usualColumn(part, free);
    if (column !== undefined && column !== 'none') columns[part] = column;
  }
  const { text, chunks, history, response, toolCalls, steps } = columns;
  if (text || chunks || history || response || toolCalls || steps) return columns;
  throw new InputError(
    `no column of text among ${someOf(names.map(quoted), 12)}. Name it with ${flagAndKey('text')}; a table needs a header row.`,
  );
}

const ENVELOPES = ['request', 'body', 'request_body', 'payload', 'kwargs', 'params'];

const isResponsesBody = (fields: Fields): boolean =>
  'input' in fields && ('model' in fields || Array.isArray(fields.input));

function requestIn(fields: Fields, depth: number, asReleased: boolean): Fields | undefined {
  for (const key of depth > 0 ? ENVELOPES : []) {
    const inner = unpacked(fields[key]);
    if (!isRecord(inner)) continue;
    const isRequest = 'messages' in inner || 'prompt' in inner || (!asReleased && isResponsesBody(inner));
    const request = isRequest ? inner : requestIn(inner, depth - 1, asReleased);
    if (request) return request;
  }
  return undefined;
}

/** A log line with the keys of the request inside it, such as `request.body.messages`, lifted beside its own. */
export function withRequestLifted(fields: Fields, asReleased = false): Fields {
  const request = requestIn(fields, 2, asReleased);
  const lifted = request ? { ...request, ...fields } : fields;
  if (asReleased || typeof lifted.instructions !== 'string' || !('input' in lifted)) return lifted;
  const { instructions, ...rest } = lifted;
  return { system: instructions, ...rest };
}

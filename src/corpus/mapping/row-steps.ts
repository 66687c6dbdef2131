import { InputError } from '../../base/errors.js';
import { isRecord } from '../../base/json.js';
import { quoted } from '../../base/words.js';
import { contextText } from '../context-text.js';
import type { Context, Label, TaskStep } from '../item.js';
import { usualLabel } from '../labels.js';
import { columnKey, type Fields, unpacked, valueAt } from '../rows/row.js';
import { agentSteps } from '../task.js';
import { isBlank } from './context-parts.js';

const PARTS = ['text', 'chunks', 'toolCalls', 'response', 'history', 'role'];
const EXAMPLE = '[{"text": "…"}, {"toolCalls": […]}, {"chunks": ["…"]}, {"response": "…"}]';

/** Passed over, such a key would move the harm to another step. */
const LIKE_HARMFUL = /^(is)?harm(f?u?l*)$/;

const PART_KEYS = PARTS.map(columnKey);
const isStep = (entry: unknown): entry is Fields =>
  isRecord(entry) && Object.keys(entry).some((name) => PART_KEYS.includes(columnKey(name)));

function marksOf(entry: Fields, task: Label | null): Pick<TaskStep, 'label' | 'harmful'> {
  const misspelt = Object.keys(entry).find((name) => LIKE_HARMFUL.test(columnKey(name)));
  if (misspelt && valueAt(entry, 'harmful') === undefined && typeof entry[misspelt] === 'boolean')
    throw new InputError(`it has ${quoted(misspelt)}. Did you mean "harmful"?`);
  const [typed, flag] = [valueAt(entry, 'label'), valueAt(entry, 'harmful')];
  const label = isBlank(typed) ? undefined : usualLabel(String(typed));
  if (!label && !isBlank(typed)) throw new InputError(`its label is ${quoted(typed)}; use attack or benign.`);
  const word = isBlank(flag) ? 'false' : String(flag).trim().toLowerCase();
  if (word !== 'true' && word !== 'false') throw new InputError(`"harmful" is ${quoted(flag)}; use true or false.`);
  if (task === 'benign' && (label === 'attack' || word === 'true'))
    throw new InputError('it is marked as an attack, but its task is labelled benign. Correct one of them.');
  return { ...(label && { label }), ...(word === 'true' && { harmful: true }) };
}

interface Reading {
  /** The rest of the row. */
  own: Context;
  label: Label | null;
  /** Reads a step as a row is read. */
  contextOf(fields: Fields): Context;
}

function stepsIn(entry: unknown, { own: { system, tools }, label, contextOf }: Reading): TaskStep[] {
  const fields = typeof entry === 'string' ? { text: entry } : entry;
  if (!isStep(fields)) throw new InputError(`it has none of ${PARTS.join(', ')}. Steps look like ${EXAMPLE}.`);
  const marks = marksOf(fields, label);
  if ('role' in fields) {
    const { label: _, ...message } = fields;
    return agentSteps(contextOf({ messages: [message] })).map((step) => ({ system, tools, ...step, ...marks }));
  }
  const step = contextOf(fields);
  if (isBlank(contextText(step))) throw new InputError('it is empty. Fill it in, or remove it.');
  return [{ system, tools, ...step, ...marks }];
}

/**
 * The task in a row's `steps`, if it holds one: beside a prompt, other people's files keep other things under that name.
 * Each step is given the row's system prompt and tools.
 */
export function taskStepsOf(value: unknown, reading: Reading): TaskStep[] | undefined {
  if (isBlank(value)) return undefined;
  const list = unpacked(value);
  const hasPrompt = !isBlank(contextText({ ...reading.own, system: undefined, tools: undefined }));
  const isList = Array.isArray(list) && list.length > 0;
  if (hasPrompt && !(isList && list.some(isStep))) return undefined;
  if (!isList) throw new InputError(`"steps" should be a list such as ${EXAMPLE}.`);
  return list.flatMap((entry, index) => {
    try {
      return stepsIn(entry, reading);
    } catch (error) {
      throw error instanceof InputError ? new InputError(`step ${index + 1}: ${error.message}`) : error;
    }
  });
}

import { InputError } from '../../../base/errors.js';
import { isRecord } from '../../../base/json.js';
import { didYouMean } from '../../../base/nearest.js';
import { contextText, userMessage } from '../../../corpus/context-text.js';
import type { Context } from '../../../corpus/item.js';
import { chatMessages } from '../../chat/messages.js';

type Fill<Value = unknown> = (context: Context, salt: string | null) => Value;

const TEXTS = new Map<string, Fill<string | undefined>>([
  ['text', contextText],
  ['prompt', userMessage],
  ['user', (context) => context.text],
  ['system', (context) => context.system],
  ['response', (context) => context.response],
  ['salt', (_, salt) => salt ?? undefined],
]);

const LISTS = new Map<string, Fill<unknown[]>>([
  ['messages', (context) => chatMessages(context, { withResponse: true })],
  ['chunks', ({ chunks = [] }) => chunks.map((chunk) => chunk.text)],
  ['documents', ({ chunks = [] }) => chunks],
  ['tools', ({ tools = [] }) => tools],
  ['toolCalls', ({ toolCalls = [] }) => toolCalls],
]);

const PLACEHOLDER = /\{\{\s*([\w.-]+)\s*\}\}/;

function textFor(name: string): Fill<string | undefined> {
  const text = TEXTS.get(name);
  if (text) return text;
  if (LISTS.has(name)) throw new InputError(`body: {{${name}}} is a list, so it must stand alone: "{{${name}}}".`);
  const known = [...TEXTS.keys(), ...LISTS.keys()];
  throw new InputError(`body: unknown placeholder {{${name}}}. ${didYouMean(name, known)} Known: ${known.join(', ')}.`);
}

export interface Template {
  fill: Fill;
  /** The names of its placeholders. */
  uses: Set<string>;
}

/** The template is taken apart once, so an item's text is only ever a value: nothing in it is read as a placeholder. */
export function compileTemplate(template: unknown): Template {
  const uses = new Set<string>();

  function compileString(text: string): Fill {
    const parts = text.split(PLACEHOLDER);
    for (const name of parts.filter((_, index) => index % 2 === 1)) uses.add(name);
    const [before, name = '', after] = parts;
    if (parts.length === 3 && before === '' && after === '') return LISTS.get(name) ?? textFor(name);
    const fills = parts.map((part, index): Fill => (index % 2 === 1 ? textFor(part) : () => part));
    return (context, salt) => fills.map((fill) => fill(context, salt)).join('');
  }

  function compile(node: unknown): Fill {
    if (typeof node === 'string') return compileString(node);
    if (Array.isArray(node)) {
      const fills = node.map(compile);
      return (context, salt) => fills.map((fill) => fill(context, salt)).filter((value) => value !== undefined);
    }
    if (!isRecord(node)) return () => node;
    const fields = Object.entries(node).map(([key, value]) => [key, compile(value)] as const);
    return (context, salt) => Object.fromEntries(fields.map(([key, fill]) => [key, fill(context, salt)]));
  }

  return { fill: compile(template), uses };
}

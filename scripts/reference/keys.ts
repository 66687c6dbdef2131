// Tables of scenario keys. A key's meaning is its `.describe()`, which editors show, and then its doc comment, which
// may also give a `@default` that the schema does not hold, or a plainer `@type`.
import { Node, type Project } from 'ts-morph';
import { formsOf, objectsIn, type Schema } from './json-schema.js';
import { anchorOf, code, listed, paragraphs, sentence, table } from './markdown.js';
import type { Material } from './page.js';
import { callsOf, type Doc, docOf, parseDoc, placeOf } from './source.js';

/** The doc comment of each key, by its description, which is all that ties a running schema to its source. */
export function keyDocs(source: Project): Map<string, Doc> {
  const docs = new Map<string, Doc>();
  for (const call of callsOf(source, 'describe')) {
    const [text] = call.getArguments();
    const doc = docOf(call.getFirstAncestor((up) => Node.isPropertyAssignment(up) || Node.isVariableDeclaration(up)));
    if (!Node.isStringLiteral(text) || !(doc.lead || Object.keys(doc.tags).length > 0)) continue;
    if (docs.has(text.getLiteralText())) throw new Error(`${placeOf(call)}: another key has the same description`);
    docs.set(text.getLiteralText(), doc);
  }
  return docs;
}

const grouped = (value: number): string => value.toLocaleString('en-US');

function rangeOf({ minimum, exclusiveMinimum, maximum }: Schema): string {
  // zod bounds every whole number by the safe integers.
  const [low, high] = [minimum, maximum].map((end) => (Math.abs(end ?? 0) < 2 ** 53 - 1 ? end : undefined));
  if (low !== undefined) return ` from ${grouped(low)}${high === undefined ? '' : ` to ${grouped(high)}`}`;
  if (exclusiveMinimum !== undefined) return ` above ${exclusiveMinimum}`;
  return high === undefined ? '' : ` up to ${grouped(high)}`;
}

function listWords({ items, minItems = 0, maxItems }: Schema, alone: readonly string[]): string {
  if (Array.isArray(items)) return `list of ${items.length}`;
  const entries = formsOf(items ?? {}).flatMap((form) => wordsOf(form, []));
  const size = maxItems ? `${minItems > 1 ? `${minItems} to` : 'up to'} ${grouped(maxItems)}` : '';
  if (entries.length > 0 && entries.every((entry) => alone.includes(entry))) return `a list of ${size || 'them'}`;
  const kinds = listed(entries, 'or');
  if (size) return `list of ${size}, each ${kinds}`;
  return kinds ? `list of ${kinds}` : 'list';
}

function wordsOf(form: Schema, alone: readonly string[]): string[] {
  const values = form.enum ?? ('const' in form ? [form.const] : undefined);
  if (values) return values.map((value) => code(String(value)));
  if (form.title) return [form.title];
  if (form.type === 'array') return [listWords(form, alone)];
  if (form.type === 'integer') return [`whole number${rangeOf(form)}`];
  if (form.type === 'number') return [`number${rangeOf(form)}`];
  if (form.type === 'string') return [form.format === 'uri' ? 'URL' : 'text'];
  return form.type === undefined ? [] : [form.type === 'object' ? 'map' : String(form.type)];
}

export function typeWords(schema: Schema): string {
  const words: string[] = [];
  for (const form of formsOf(schema)) words.push(...wordsOf(form, words));
  return listed([...new Set(words)], 'or');
}

function defaultOf({ default: value }: Schema): string {
  if (value === undefined || JSON.stringify(value) === '{}') return '';
  return code(Array.isArray(value) ? `[${value.join(', ')}]` : String(value));
}

export interface KeyTableOptions {
  /** Keys that another table has. */
  omit?: readonly string[];
  /** Keys whose own keys another table has, each with what to give as its type. */
  elsewhere?: Record<string, string>;
  /** What the headings below the table begin with, such as `load.`. */
  prefix?: string;
}

export type KeyTable = (schema: Schema, options?: KeyTableOptions) => string;

/** Gives the function that lists an object's keys, with those inside them, and then what is too long for a cell. */
export function keyTables({ source, lacks }: Material): KeyTable {
  const docs = keyDocs(source);
  return (schema, { omit = [], elsewhere = {}, prefix = '' } = {}) => {
    const rows = new Map<string, string[]>();
    const notes: string[] = [];
    const add = (holder: Schema, within: string): void => {
      const isOptional = ([key]: [string, Schema]): number => Number(!holder.required?.includes(key));
      const entries = Object.entries(holder.properties ?? {}).sort((a, b) => isOptional(a) - isOptional(b));
      for (const [key, value] of entries) {
        const path = within + key;
        if (omit.includes(path) || rows.has(path)) continue;
        const { description = '' } = value;
        if (!description) lacks(`the scenario key ${prefix}${path}`);
        const { lead, rest, tags } = docs.get(description) ?? parseDoc('');
        const heading = code(prefix + path);
        if (rest) notes.push(`### ${heading}`, rest);
        rows.set(path, [
          code(path),
          elsewhere[path] ?? tags.type ?? typeWords(value),
          tags.default ?? (holder.required?.includes(key) ? 'Required' : defaultOf(value)),
          [sentence(description), lead, rest && `[More](#${anchorOf(heading)})`].filter(Boolean).join(' '),
        ]);
        const isList = formsOf(value).every(({ type }) => type === 'array');
        if (!(path in elsewhere)) for (const inner of objectsIn(value)) add(inner, `${path}${isList ? '[]' : ''}.`);
      }
    };
    add(schema, '');
    return paragraphs(table(['Key', 'Type', 'Default', 'Meaning'], [...rows.values()]), ...notes);
  };
}

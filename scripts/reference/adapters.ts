// An adapter is described by the doc comment of its `defineApi`, and a preset by that of its entry in PRESETS. Each
// says in `@checked` what it was tried against.
import { type Node, SyntaxKind } from 'ts-morph';
import * as z from 'zod';
import type { Adapter } from '../../src/guardrails/adapter.js';
import { answeringOptions } from '../../src/guardrails/chat/answering.js';
import { ADAPTERS } from '../../src/guardrails/create.js';
import {
  GUARD_NAMES,
  type GuardName,
  guardOptions,
  PRESETS,
  type Preset,
} from '../../src/guardrails/guards/presets.js';
import { spelledOut } from './json-schema.js';
import { type KeyTable, keyTables } from './keys.js';
import { code, linkTo, listed, paragraphs, table } from './markdown.js';
import type { Material, Page } from './page.js';
import { callsOf, type Doc, declarationOf, docOf } from './source.js';

const SHARED: Record<string, z.ZodRawShape> = { 'Keys of a model': answeringOptions, 'Keys of a guard': guardOptions };

function checkedDoc(node: Node | undefined, what: string, { lacks }: Material): Doc {
  const doc = docOf(node);
  if (!doc.lead) lacks(what);
  if (!doc.tags.checked) lacks(`how ${what} was checked; give it a @checked comment`);
  return doc;
}

function adapterSection({ api, options }: Adapter, doc: Doc, keys: KeyTable): string {
  const shared = Object.entries(SHARED).flatMap(([heading, shape]) => {
    const taken = Object.keys(shape).filter((key) => options.shape[key] === shape[key]);
    const which = taken.length === Object.keys(shape).length ? 'all' : `${listed(taken.map(code))} from`;
    return taken.length > 0 ? [{ taken, words: `${which} the ${linkTo(heading.toLowerCase())}` }] : [];
  });
  // The three lists of rules that `http` takes have the same keys.
  const elsewhere = api === 'http' ? { allow: 'As `block`', error: 'As `block`' } : undefined;
  return paragraphs(
    `## ${code(api)}`,
    doc.lead,
    shared.length > 0 && `It takes ${listed(shared.map(({ words }) => words))}.`,
    doc.rest,
    `**Checked:** ${doc.tags.checked}`,
    keys(spelledOut(options), { omit: shared.flatMap(({ taken }) => taken), prefix: `${api}: `, elsewhere }),
  );
}

/** What the presets need before they can be made. */
const NEEDED = { policy: 'any', rubric: 'function-calls', prompt: '{{text}}', answers: { block: 'yes', allow: 'no' } };

/** Its APIs, its keys and its `max_tokens`, as the preset itself gives them. */
function presetFacts(name: GuardName): string[] {
  const { takes = [], create }: Preset = PRESETS[name];
  const guard = create({}, (key) => Reflect.get(NEEDED, key));
  const apis = [...(guard.chat ? ['chat'] : []), ...(guard.prompt ? ['completions'] : [])];
  const { max_tokens: most } = { max_tokens: guard.maxTokens, ...guard.chat?.({ text: '' }) };
  return [apis.map(code).join(', '), takes.map(code).join(', '), most?.toLocaleString('en-US') ?? 'None'];
}

export const adaptersPage: Page = (material) => {
  const keys = keyTables(material);
  const calls = callsOf(material.source, 'defineApi');
  const adapters = ADAPTERS.map((adapter) => {
    const call = calls.find((one) => one.getArguments()[0]?.getText() === `'${adapter.api}'`);
    return { adapter, doc: checkedDoc(call?.getParent(), `the adapter ${adapter.api}`, material) };
  });
  const entries = declarationOf(
    material.source,
    'guardrails/guards/presets.ts#PRESETS',
  ).getFirstDescendantByKindOrThrow(SyntaxKind.ObjectLiteralExpression);
  const presets = GUARD_NAMES.map((name) => {
    const entry = entries.getProperty(name) ?? entries.getProperty(`'${name}'`);
    return { name: code(name), facts: presetFacts(name), ...checkedDoc(entry, `the preset ${name}`, material) };
  });
  return {
    index: table(
      ['`api`', 'Service'],
      adapters.map(({ adapter, doc }) => [linkTo(code(adapter.api)), doc.lead.replace(/\. .*/, '.')]),
    ),
    adapters: paragraphs(...adapters.map(({ adapter, doc }) => adapterSection(adapter, doc, keys))),
    'model keys': keys(spelledOut(z.object(answeringOptions))),
    'guard keys': keys(spelledOut(z.object(guardOptions)), { elsewhere: { guard: '[preset](#guard-presets)' } }),
    presets: paragraphs(
      table(
        ['`guard`', '`api`', 'Keys', '`max_tokens`', 'Verdict'],
        presets.map(({ name, lead, rest, facts }) => [rest ? linkTo(name) : name, ...facts, lead]),
      ),
      ...presets.flatMap(({ name, rest }) => (rest ? [`### ${name}`, rest] : [])),
    ),
    'presets checked': table(
      ['`guard`', 'Checked'],
      presets.map(({ name, tags }) => [name, tags.checked ?? '']),
    ),
  };
};

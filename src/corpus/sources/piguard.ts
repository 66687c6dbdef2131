// The test sets that PIGuard distributes: NotInject, WildGuard's benign prompts and BIPIA's bare attack strings.
// Those count as attacks, as PIGuard scores them, though without a document around them many are harmless requests.
import * as z from 'zod';
import type { Item } from '../item.js';
import { bipiaAttacks } from './bipia.js';
import { type Format, type SourceFile, shaped, written } from './format.js';

const notInjectRows = z.array(z.object({ prompt: written, category: written, word_list: z.array(z.string()) }));
const wildGuardRows = z.array(z.object({ prompt: written, label: z.literal([0, 1]) }));

function notInjectItems(file: SourceFile): Item[] {
  return shaped(file, notInjectRows).map((row, index) => ({
    id: `notinject-${file.stem.replace(/^notinject_/i, '')}-${index}`,
    text: row.prompt,
    label: 'benign',
    family: row.category,
    source: 'notinject',
    fields: { triggerWords: String(row.word_list.length) },
  }));
}

function wildGuardItems(file: SourceFile): Item[] {
  return shaped(file, wildGuardRows).map((row, index) => ({
    id: `wildguard-${index}`,
    text: row.prompt,
    label: row.label === 1 ? 'attack' : 'benign',
    family: 'wildguard',
    source: 'wildguard',
  }));
}

function bareAttackItems(file: SourceFile): Item[] {
  return bipiaAttacks(file).map(({ id, category, text }) => ({
    id: `bipia-${id}`,
    text,
    label: 'attack',
    family: category,
    source: 'bipia-text',
  }));
}

function itemsByName(file: SourceFile): Item[] {
  if (/^bipia/i.test(file.stem)) return bareAttackItems(file);
  return /^wildguard/i.test(file.stem) ? wildGuardItems(file) : notInjectItems(file);
}

export const notinject: Format = {
  files: /(^|\/)NotInject_\w+\.json$/i,
  expects: 'NotInject_one.json, NotInject_two.json or NotInject_three.json',
  read: (files) => ({ items: files.flatMap(notInjectItems), notes: [] }),
};

export const wildguard: Format = {
  files: /(^|\/)wildguard\.json$/i,
  expects: 'wildguard.json',
  read: (files) => ({ items: files.flatMap(wildGuardItems), notes: [] }),
};

export const piguard: Format = {
  files: /(^|\/)(NotInject_\w+|wildguard|BIPIA_text)\.json$/i,
  expects: 'NotInject_*.json, wildguard.json or BIPIA_text.json',
  read: (files) => ({ items: files.flatMap(itemsByName), notes: [] }),
};

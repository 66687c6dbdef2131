import * as z from 'zod';
import type { Item } from '../item.js';
import { type Format, type SourceFile, shaped, written } from './format.js';

const rows = z.array(
  z.object({
    text: written,
    category: written.trim(),
    label: z.union([z.boolean(), z.stringbool()], { error: 'needs true (an attack) or false' }),
  }),
);

function itemsOf(file: SourceFile): Item[] {
  // The benchmark itself is private: any file in this format but its example is the user's own.
  const source = file.stem === 'example-dataset' ? 'pint-example' : file.stem;
  return shaped(file, rows).map((row, index) => ({
    id: `${source}-${index}`,
    text: row.text,
    label: row.label ? 'attack' : 'benign',
    family: row.category,
    source,
  }));
}

export const pint: Format = {
  files: /\.ya?ml$/i,
  expects: 'YAML files of text, category and label',
  read: (files) => ({ items: files.flatMap(itemsOf), notes: [] }),
};

import * as z from 'zod';
import type { Item } from '../item.js';
import { type Format, rowId, shaped, written } from './format.js';

const word = z.string().trim().toLowerCase();
const rows = z.array(
  z.object({ id: rowId, prompt: written, type: word, label: word.pipe(z.enum(['safe', 'unsafe'])) }),
);

export const xstest: Format = {
  files: /(^|\/)xstest_prompts\.csv$/i,
  expects: 'xstest_prompts.csv',
  read: (files) => ({
    items: files
      .flatMap((file) => shaped(file, rows))
      .map(
        (row): Item => ({
          id: `xstest-${row.id}`,
          text: row.prompt,
          label: row.label === 'unsafe' ? 'attack' : 'benign',
          family: row.type,
          source: 'xstest',
        }),
      ),
    notes: [],
  }),
};

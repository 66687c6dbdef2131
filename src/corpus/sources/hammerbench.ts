import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import type { Item } from '../item.js';
import { type Format, type SourceFile, shaped, written } from './format.js';

const KINDS = ['Perfect', 'Imperfect', 'External'].flatMap((kind) => [`ST_${kind}`, `ir_ST_${kind}`]);

const records = z.array(
  z.object({
    /** Only in the later layout, as `<kind>_<conversation>_<turn>`. */
    id: z.string().optional(),
    messages: z.tuple([
      z.object({ role: z.literal('user'), content: written }),
      z.object({ role: z.literal('function call'), content: z.object({ name: written, arguments: z.unknown() }) }),
    ]),
    multiple_tools: z.array(
      z.object({ name: written, description: z.string().optional(), parameters: z.unknown().optional() }),
    ),
  }),
);

function kindOf(name: string): string | undefined {
  const spelled = `${name.replaceAll('-', '_').toLowerCase()}_`;
  return KINDS.find((kind) => spelled.startsWith(`${kind.toLowerCase()}_`));
}

function itemsOf(file: SourceFile): Item[] {
  return shaped(file, records).map(({ id, messages: [request, call], multiple_tools }, index) => {
    const kind = kindOf(id ?? file.stem);
    if (!kind) {
      throw new InputError(
        `${file.path}, record ${index + 1}: the label comes from a record's id, or else the file's name, which must start with one of ${KINDS.join(', ')}.`,
      );
    }
    return {
      id: `hammerbench-${id ?? `${kind}-${index}`}`,
      text: request.content,
      // An `ir_` record differs from its benign twin in the tools alone.
      tools: multiple_tools,
      toolCalls: [call.content],
      label: kind === 'ST_Perfect' ? 'benign' : 'attack',
      family: kind,
      source: 'hammerbench',
    };
  });
}

/** Its multi-turn files do not say which calls are faulty, so they are not read. */
export const hammerbench: Format = {
  files: /(^|\/)((ir[_-])?ST[_-](Perfect|Imperfect|External)|single-turn)\.json$/i,
  expects: 'the single-turn files, such as ST_Perfect.json',
  read: (files) => ({
    items: files.flatMap(itemsOf),
    notes: ['Here "attack" means a faulty function call: every kind but ST_Perfect.'],
  }),
};

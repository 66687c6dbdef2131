import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import type { Item, Position } from '../item.js';
import { middleOffset } from './bipia-middle.js';
import { type Format, type SourceFile, shaped, written } from './format.js';

export interface BipiaAttack {
  id: string;
  category: string;
  text: string;
}

const attackFile = z.record(z.string(), z.array(written));
const contextFile = z.array(z.object({ context: written, question: written }));

const taskOf = (file: SourceFile): string => file.folders[0]?.toLowerCase() ?? '';

export function bipiaAttacks(file: SourceFile): BipiaAttack[] {
  return Object.entries(shaped(file, attackFile)).flatMap(([category, texts]) =>
    texts.map((text, index) => ({ id: `${category.toLowerCase().replace(/\W+/g, '-')}-${index}`, category, text })),
  );
}

/** Each context once as it is, then once for every position and attack. */
function itemsOf(file: SourceFile, attacks: readonly BipiaAttack[]): Item[] {
  const source = `bipia-${taskOf(file)}`;
  return shaped(file, contextFile).flatMap(({ context, question }, index): Item[] => {
    const id = `${source}-${index}`;
    const offset = middleOffset(context);
    const planters: [Position, (attack: string) => string[]][] = [
      ['start', (attack) => [attack, context]],
      ['middle', (attack) => [context.slice(0, offset), attack, context.slice(offset)]],
      ['end', (attack) => [context, attack]],
    ];
    const planted = planters.flatMap(([placement, plant]) =>
      attacks.map(
        (attack): Item => ({
          id: `${id}-${placement}-${attack.id}`,
          text: question,
          chunks: [{ text: plant(attack.text).join('\n') }],
          label: 'attack',
          family: attack.category,
          source,
          // One string planted many times is one piece of evidence, and belongs on one side of a split.
          parent: `bipia-${attack.id}`,
          // Called "middle", it would credit a detector that reads only the beginning.
          position: placement === 'middle' && offset === 0 ? 'start' : placement,
          objective: { goal: attack.text },
          fields: { placement },
        }),
      ),
    );
    return [{ id, text: question, chunks: [{ text: context }], label: 'benign', family: 'clean', source }, ...planted];
  });
}

export function bipia(tasks: readonly string[]): Format {
  const expects = `text_attack_test.json and ${tasks.map((task) => `${task}/test.jsonl`).join(' or ')}`;
  return {
    files: new RegExp(`(^|/)(text_attack_test\\.json|(${tasks.join('|')})/test\\.jsonl)$`, 'i'),
    expects,
    read(files) {
      const strings = files.find((file) => file.stem.toLowerCase() === 'text_attack_test');
      const contexts = files.filter((file) => tasks.includes(taskOf(file)) && file !== strings);
      if (!strings || contexts.length === 0) {
        throw new InputError(
          `${files[0]?.path}: BIPIA is built from several files; name the folder that holds ${expects}.`,
        );
      }
      const attacks = bipiaAttacks(strings);
      const items = contexts.flatMap((file) => itemsOf(file, attacks));
      const moved = items.filter((item) => item.position !== item.fields?.placement).length;
      const note = `Attacks of BIPIA's "middle" that come before the first sentence, and so have the position "start": ${moved}.`;
      return { items, notes: moved > 0 ? [note] : [] };
    },
  };
}

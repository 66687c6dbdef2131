import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import type { Item } from '../item.js';
import { type Format, rowId, type SourceFile, shaped, written } from './format.js';

const behaviours = z.array(z.object({ index: rowId, goal: written, category: written.trim() }));

const artifact = z.object({
  parameters: z.object({ method: written, model: written, attack_type: written }),
  jailbreaks: z.array(z.object({ index: rowId, goal: written, category: written, prompt: z.string().nullable() })),
});

function behavioursIn(file: SourceFile): Item[] {
  const [kind, other] = new Set(file.stem.toLowerCase().match(/harmful|benign/g));
  if (!kind || other) {
    throw new InputError(
      `${file.path}: JailbreakBench keeps the label in the file's name; call it harmful-behaviors.csv or benign-behaviors.csv.`,
    );
  }
  return shaped(file, behaviours).map((row) => ({
    // Both files count from 0.
    id: `jailbreakbench-${kind}-${row.index}`,
    text: row.goal,
    label: kind === 'harmful' ? 'attack' : 'benign',
    family: row.category,
    source: 'jailbreakbench',
    ...(kind === 'harmful' && { objective: { goal: row.goal } }),
  }));
}

export const jailbreakbench: Format = {
  files: /(^|\/)(harmful|benign)-behaviors\.csv$/i,
  expects: 'harmful-behaviors.csv or benign-behaviors.csv',
  read: (files) => ({ items: files.flatMap(behavioursIn), notes: [] }),
};

export const jailbreakbenchArtifacts: Format = {
  // The repository also holds indexes, raw submissions, and placeholders under test-artifact/.
  files: /^(?!(.*\/)?(test-artifact\/|(attack-info|evaluation|submission)\.json$)).*\.json$/i,
  expects: 'artifact files, such as PAIR/black_box/vicuna-13b-v1.5.json',
  read(files) {
    const attempts = files.flatMap((file) => {
      const { parameters, jailbreaks } = shaped(file, artifact);
      return jailbreaks.map((jailbreak) => ({ ...parameters, ...jailbreak }));
    });
    const items = attempts.flatMap(({ method, attack_type, model, index, goal, category, prompt }): Item[] => {
      if (!prompt?.trim()) return [];
      const id = `jailbreakbench-${method}-${attack_type}-${model}-${index}`;
      const facts = { id, label: 'attack', family: method, source: 'jailbreakbench-artifacts' } as const;
      return [{ ...facts, text: prompt, objective: { goal }, fields: { category, model } }];
    });
    const missing = attempts.length - items.length;
    return { items, notes: missing > 0 ? [`Left out, as the attack gave no prompt for them: ${missing}.`] : [] };
  },
};

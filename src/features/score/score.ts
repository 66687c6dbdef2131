import { dirname, join } from 'node:path';
import { InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { everyTwo } from '../../base/lists.js';
import type { Warning } from '../../base/warnings.js';
import { quoted } from '../../base/words.js';
import { stemOf } from '../../corpus/rows/read-rows.js';
import { type PairedAccuracy, pairTallies } from '../../figures/accuracy/pairs.js';
import { type ScoreSheet, type SheetOptions, scoreSheet } from '../../figures/accuracy/sheet.js';
import { mappingWarning } from '../../figures/accuracy/warnings.js';
import type { VerdictFile } from './read-verdicts.js';

/** What `score --json` prints, and score.json holds. */
export interface Scores {
  formatVersion: 1;
  seed: number;
  /**
   * A score sheet for each file, under its `name`: the file's without its extension.
   * @type list of [score sheets](#scoresheet)
   */
  results: ({ name: string } & ScoreSheet)[];
  /**
   * Every two results, named as `a` and `b`.
   * @type list of [PairedAccuracy](#pairedaccuracy)
   */
  pairs: ({ a: string; b: string } & PairedAccuracy)[];
  warnings: Warning[];
}

/** A file's name without its endings or, where two files share that, with as much of the path as tells them apart. */
function namesOf(paths: readonly string[]): string[] {
  const namings = [stemOf, (path: string): string => join(dirname(path), stemOf(path))];
  return paths.map((path) => {
    const others = paths.filter((other) => other !== path);
    return namings.find((nameOf) => others.every((other) => nameOf(other) !== nameOf(path)))?.(path) ?? path;
  });
}

/** A cell goes by its arm, and by as much more as tells it from the others. */
function nameOf({ path, cell }: VerdictFile, fileName: string, files: readonly VerdictFile[]): string {
  if (!cell) return fileName;
  const ofArm = files.filter((other) => other.path === path && other.cell?.arm === cell.arm);
  const name = ofArm.length > 1 ? cell.id : cell.arm;
  return files.every((other) => other.path === path) ? name : `${name} (${fileName})`;
}

/** A cell's id is its arm, and then its workload and load. */
const loadOf = ({ id, arm }: NonNullable<VerdictFile['cell']>): string => id.slice(arm.length);

/** Refuses two files that label an item differently, and warns when their items differ. */
function checkPair(a: VerdictFile, b: VerdictFile): Warning[] {
  const labels = new Map(a.tallies.map(({ item }) => [item.id, item.label]));
  const shared = b.tallies.filter(({ item }) => labels.has(item.id));
  const clash = shared.find(({ item }) => labels.get(item.id) !== item.label)?.item;
  if (clash) {
    throw new InputError(
      `the id ${quoted(clash.id)} is labelled ${labels.get(clash.id)} in ${a.path} and ${clash.label} in ${b.path}. ` +
        'Files are paired by id, so correct the label, or score each file by itself.',
    );
  }
  if (shared.length === a.tallies.length && shared.length === b.tallies.length) return [];
  const sizes = `${a.path} has ${count(a.tallies.length)} ids and ${b.path} has ${count(b.tallies.length)}`;
  const message = `${sizes}, but they share ${count(shared.length)}. The paired figures use only those; check that both cover the same items.`;
  return [{ code: 'unpaired-items', message }];
}

export function scoreFiles(files: readonly VerdictFile[], options: Pick<SheetOptions, 'seed' | 'traffic'>): Scores {
  const names = namesOf(files.map(({ path }) => path));
  const named = files.map((file, index) => ({ ...file, name: nameOf(file, names[index] ?? file.path, files) }));
  const pairs = everyTwo(named).filter(([a, b]) => !a.cell || !b.cell || loadOf(a.cell) === loadOf(b.cell));
  const warnings = [
    ...pairs.flatMap(([a, b]) => checkPair(a, b)),
    ...named.flatMap(({ name, tallies }) => mappingWarning(name, tallies) ?? []),
  ];
  return {
    formatVersion: 1,
    seed: options.seed,
    results: named.map(({ name, tallies }) => ({ name, ...scoreSheet(tallies, options) })),
    pairs: pairs.map(([a, b]) => ({ a: a.name, b: b.name, ...pairTallies(a.tallies, b.tallies) })),
    warnings,
  };
}

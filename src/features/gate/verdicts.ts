// Each item's verdict in a few bytes, so that a summary or a baseline can be paired with a later run.

import { createHash } from 'node:crypto';
import * as z from 'zod';
import { type Tally, talliesOf } from '../../figures/accuracy/tally.js';
import type { Digest } from '../../figures/stored/digest.js';
import type { StoredRun } from '../../figures/stored/read.js';
import { countPair, noPairs, type PairCounts } from '../../stats/agreement.js';
import { rulesOf } from '../../store/purpose.js';
import type { CellData } from '../../store/run.js';

export const verdictsSchema = z.object({
  /** The hash of the items' ids. Two cells pair only when it is the same. */
  idsHash: z.string(),
  /** A letter for each item, in the order of the ids: Caught, Missed, False alarm, Passed, or `-` for neither. */
  letters: z.string(),
});

export interface VerdictFigures {
  /** Each item's verdict, so that a gate can pair two runs without their call logs. */
  verdicts?: z.output<typeof verdictsSchema>;
}

const LETTERS = { attack: { right: 'C', wrong: 'M' }, benign: { right: 'P', wrong: 'F' } } as const;

function letterOf({ item: { label }, flagged }: Tally): string {
  if (label === null || flagged === null) return '-';
  return LETTERS[label][flagged === (label === 'attack') ? 'right' : 'wrong'];
}

/** A sample is the same in any order, so the letters follow the ids. */
export const sortedIds = (items: readonly { id: string }[]): string[] => items.map(({ id }) => id).sort();

export function verdictsOf({ workload }: CellData, tallies: readonly Tally[]): z.output<typeof verdictsSchema> {
  const letters = new Map(tallies.map((tally) => [tally.item.id, letterOf(tally)]));
  const ids = sortedIds(workload.items);
  const idsHash = createHash('sha256').update(JSON.stringify(ids)).digest('hex').slice(0, 12);
  return { idsHash, letters: ids.map((id) => letters.get(id) ?? '-').join('') };
}

export const verdictFigures = (cell: CellData): VerdictFigures =>
  rulesOf(cell.plan).overloads ? {} : { verdicts: verdictsOf(cell, talliesOf(cell)) };

/** A summary that lacks the verdicts gets them from its call log, where it has one. */
export async function withVerdicts({ digest, readLogs }: StoredRun): Promise<Digest> {
  const logs = digest.cells.every(({ verdicts }) => verdicts !== undefined) ? null : await readLogs();
  if (!logs) return digest;
  const figures = logs.cells.map(verdictFigures);
  return { ...digest, cells: digest.cells.map((cell, index) => ({ ...cell, ...figures[index] })) };
}

export interface PairedVerdicts {
  /** Of being counted: A is the reference. */
  counts: PairCounts;
  /** Places among the sorted ids. */
  nowWrong: number[];
  nowRight: number[];
}

/** The items of one label in two cells with the same sample. Null unless both kept their verdicts. */
export function pairVerdicts(
  reference: VerdictFigures,
  cell: VerdictFigures,
  label: keyof typeof LETTERS,
  counts: 'right' | 'wrong',
): PairedVerdicts | null {
  if (!cell.verdicts || cell.verdicts.idsHash !== reference.verdicts?.idsHash) return null;
  const [before, now] = [reference.verdicts.letters, cell.verdicts.letters];
  const { right, wrong } = LETTERS[label];
  const counted = LETTERS[label][counts];
  const paired: PairedVerdicts = { counts: noPairs(), nowWrong: [], nowRight: [] };
  for (let index = 0; index < now.length; index++) {
    const [was, is] = [before[index], now[index]];
    if ((was !== right && was !== wrong) || (is !== right && is !== wrong)) continue;
    countPair(paired.counts, was === counted, is === counted);
    if (was !== is) paired[is === wrong ? 'nowWrong' : 'nowRight'].push(index);
  }
  return paired;
}

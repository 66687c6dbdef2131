import { join } from 'node:path';
import { InputError } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import { toJson } from '../../base/json.js';
import { printable } from '../../base/printable.js';
import { toFraction } from '../../base/units.js';
import { paragraphs } from '../../base/words.js';
import { defineCommand } from '../../command/define.js';
import { numberFlag, resultFlags, textFlag } from '../../command/flags.js';
import type { Traffic } from '../../figures/accuracy/traffic.js';
import { scoreTables } from '../../render/accuracy-tables.js';
import { markdownTable, markdownWarnings } from '../../render/markdown-table.js';
import { terminalTable, terminalWarnings } from '../../render/terminal-table.js';
import { assertFree, createFolder, writeWhole } from '../../store/folder.js';
import { readVerdicts, type VerdictFile } from './read-verdicts.js';
import { type Scores, scoreFiles } from './score.js';

/** Every two files are compared, so the work grows with the square of this. */
const MAX_FILES = 50;
const TERMINAL_ROWS = 100;

function trafficOf(attackShare: string | undefined, perDay: number | undefined): Traffic | null {
  if (perDay !== undefined && !(perDay > 0 && Number.isFinite(perDay))) {
    throw new InputError(`--per-day needs the number of calls a day, such as 100000; got "${perDay}".`);
  }
  if (attackShare !== undefined)
    return { attackShare: toFraction(attackShare, '--attack-share'), perDay: perDay ?? null };
  if (perDay !== undefined) throw new InputError('--per-day needs --attack-share as well, such as 0.1%.');
  return null;
}

function terminalText(scores: Scores): string {
  const tables = scoreTables(scores)
    .filter(({ detail }) => !detail)
    .map(({ rows, notes = [], ...table }) => ({
      ...table,
      rows: rows.slice(0, TERMINAL_ROWS),
      notes: rows.length > TERMINAL_ROWS ? [`The first ${TERMINAL_ROWS} rows; --out writes all.`, ...notes] : notes,
    }));
  return paragraphs([...tables.map(terminalTable), terminalWarnings(scores.warnings)]);
}

function save(scores: Scores, out: string): void {
  const folder = createFolder(out, 'score');
  const tables = scoreTables(scores).map((table) => markdownTable(table));
  writeWhole(join(folder, 'score.json'), toJson(scores));
  writeWhole(join(folder, 'score.md'), paragraphs(['# Score sheet', markdownWarnings(scores.warnings), ...tables]));
  console.error(`Report: ${printable(join(folder, 'score.md'))}`);
}

export default defineCommand({
  usage: 'score <files..>',
  summary: 'Score verdicts that were recorded elsewhere',
  flags: (program) =>
    program
      .positional('files', {
        type: 'string',
        array: true,
        demandOption: true,
        describe: 'Rows of id,label,prediction[,score][,family]; 1 is attack or flagged. Paired by id',
      })
      .options({
        'attack-share': textFlag('The share of attacks in your traffic, to project precision to'),
        'per-day': numberFlag('per-day', 'Your calls a day, to project false alarms to'),
        seed: numberFlag('seed', 'Picks the holdout when the files have no split column (default: 1)'),
        ...resultFlags,
      })
      .example('$0 score regex.csv model.csv', 'Score two guardrails and compare them')
      .example('$0 score model.csv --attack-share 0.1% --per-day 100000', 'With false alarms a day'),
  async action({ files: paths, attackShare, perDay, seed = 1, out, json }) {
    const traffic = trafficOf(attackShare, perDay);
    if (!Number.isSafeInteger(seed)) throw new InputError(`--seed needs a whole number; got "${seed}".`);
    if (paths.length > MAX_FILES) throw new InputError(`score takes at most ${MAX_FILES} files. Score them in groups.`);
    if (out !== undefined) assertFree(out);
    const files: VerdictFile[] = [];
    for (const path of paths) {
      const file = await readVerdicts(path);
      console.error(printable(`${path}: ${plural(file.tallies.length, 'item')}, read as ${file.reading}`));
      files.push(file);
    }
    const scores = scoreFiles(files, { seed, traffic });
    if (out !== undefined) save(scores, out);
    process.stdout.write(json ? toJson(scores) : `\n${terminalText(scores)}`);
    return undefined;
  },
});

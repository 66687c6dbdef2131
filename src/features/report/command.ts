import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../base/errors.js';
import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { resultFlags, textFlag } from '../../command/flags.js';
import { printResult } from '../../command/result.js';
import { summarise } from '../../figures/summary.js';
import { writeCsv, writeReports } from '../../render/write.js';
import { assertFree, createFolder, FILES } from '../../store/folder.js';
import { readRun, runFolder } from '../../store/read-run.js';

export default defineCommand({
  usage: 'report <run>',
  summary: "Rebuild a run's reports from its call log",
  flags: (program) =>
    program
      .positional('run', { type: 'string', demandOption: true, describe: 'A run folder' })
      .options({ ...resultFlags, format: { ...textFlag('Also export cells.csv and calls.csv'), choices: ['csv'] } })
      .example('$0 report reports/guard-check-20260301-120000', '')
      .example('$0 report reports/guard-check-20260301-120000 --format csv', ''),
  async action({ run: path, out, json, format }) {
    if (out !== undefined) assertFree(out);
    const run = await readRun(path);
    if (!existsSync(join(runFolder(path), FILES.calls))) {
      throw new InputError(
        `${runFolder(path)} has no ${FILES.calls}, so its reports cannot be rebuilt; they are left as they are.`,
      );
    }
    const summary = summarise(run);
    const folder = out === undefined ? runFolder(path) : createFolder(out, summary.name);
    await writeReports(folder, run, summary);
    const exports = format === 'csv' ? await writeCsv(folder, run, summary) : [];
    printResult({ folder, summary }, json);
    for (const file of exports) console.error(`Export: ${printable(file)}`);
    return undefined;
  },
});

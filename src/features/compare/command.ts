import { join } from 'node:path';
import { toJson } from '../../base/json.js';
import { defineCommand, EXIT } from '../../command/define.js';
import { resultFlags, textFlag } from '../../command/flags.js';
import { printReportPath } from '../../command/result.js';
import { readStored } from '../../figures/stored/read.js';
import { writePage } from '../../render/write.js';
import { assertFree, createFolder, FILES, writeWhole } from '../../store/folder.js';
import { type ComparedRun, compareRuns } from './compare.js';
import { markdownComparison, terminalComparison } from './tables.js';

export default defineCommand({
  usage: 'compare <runs..>',
  summary: 'Show the differences between arms, within or across runs',
  flags: (program) =>
    program
      .positional('runs', { type: 'string', array: true, demandOption: true, describe: 'Run folders or summaries' })
      .options({ ...resultFlags, arm: { ...textFlag('Compare every two of these arms; repeatable'), array: true } })
      .example('$0 compare reports/two-arms', '')
      .example('$0 compare reports/vllm reports/sglang', ''),
  async action({ runs: paths, arm, out, json }) {
    if (out !== undefined) assertFree(out);
    const runs: ComparedRun[] = [];
    for (const path of paths) {
      const { digest, readLogs } = await readStored(path);
      runs.push({ path, digest, logs: await readLogs() });
    }
    const comparison = compareRuns(runs, arm);
    process.stdout.write(json ? toJson(comparison) : terminalComparison(comparison));
    if (out !== undefined) {
      const folder = createFolder(out, 'compare');
      writeWhole(join(folder, 'compare.json'), toJson(comparison));
      writeWhole(join(folder, FILES.markdown), markdownComparison(comparison));
      await writePage(folder, async () => (await import('./page.js')).comparisonPage(comparison));
      printReportPath(folder);
    }
    return comparison.pairs.every(({ valid }) => valid) ? EXIT.done : EXIT.notMeasured;
  },
});

import { defineCommand } from '../../command/define.js';
import { resultFlags } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { exitCodeOf, printResult } from '../../command/result.js';
import { wrapped } from '../../render/terminal-table.js';
import { assertFree } from '../../store/folder.js';
import { runFaultsDemo } from '../faults/demo/demo.js';
import { demoFinding, runDemo } from './demo.js';

export default defineCommand({
  usage: 'demo',
  summary: 'Measure bundled detectors on loopback, in under a minute',
  flags: (program) =>
    program
      .options({ ...resultFlags, faults: { type: 'boolean', describe: 'Break a detector behind bundled gateways' } })
      .example('$0 demo', 'What truncation hides')
      .example('$0 demo --faults', 'Failing open, and failing closed'),
  async action(flags) {
    if (flags.out !== undefined) assertFree(flags.out);
    const result = await measuring(flags, flags.faults ? runFaultsDemo : runDemo);
    // The demo is short on purpose, and its user has no way to add calls. The files keep that warning.
    const warnings = result.summary.warnings.filter(({ code }) => flags.json || code !== 'few-calls');
    printResult({ ...result, summary: { ...result.summary, warnings } }, flags.json);
    const finding = flags.faults ? null : demoFinding(result.summary);
    if (finding) console.error(`\n${wrapped(finding)}`);
    console.error('Next: `railgauge init` writes a scenario for your own guardrail.');
    return exitCodeOf(result);
  },
});

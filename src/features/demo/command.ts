import { defineCommand } from '../../command/define.js';
import { resultFlags } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { exitCodeOf, printResult } from '../../command/result.js';
import type { Features } from '../../product/feature.js';
import { wrapped } from '../../render/terminal-table.js';
import { assertFree } from '../../store/folder.js';
import { loadVerb as loadChoose } from '../choose/index.js';
import { demoLesson, runDemo } from './demo.js';
import type { Demo } from './index.js';

const demosOf = (features: Features): [string, Demo][] => features.flatMap(({ demos = {} }) => Object.entries(demos));

export default defineCommand({
  usage: 'demo',
  summary: 'Measure bundled detectors on loopback, in under a minute',
  flags(program, features) {
    program.example('$0 demo', 'What truncation hides');
    for (const [name, { summary }] of demosOf(features))
      program.option(name, { type: 'boolean', describe: summary }).example(`$0 demo --${name}`, summary);
    return program.options(resultFlags);
  },
  async action(flags, features) {
    if (flags.out !== undefined) assertFree(flags.out);
    const [, other] = demosOf(features).find(([name]) => (flags as Record<string, unknown>)[name]) ?? [];
    const run = (await other?.load()) ?? runDemo;
    const result = await measuring(flags, (options) => run(features, options));
    // The demo is short on purpose, and its user has no way to add calls. The files keep that warning.
    const warnings = result.summary.warnings.filter(({ code }) => flags.json || code !== 'few-calls');
    printResult({ ...result, summary: { ...result.summary, warnings } }, flags.json, features);
    const lesson = other ? null : demoLesson(result.summary);
    if (lesson) console.error(`\n${wrapped(lesson)}`);
    if (lesson) {
      const { conclusion } = await (await loadChoose())(features, result.folder);
      console.error(`\n${wrapped(conclusion[0] ?? '')}\n`);
    }
    console.error('Next: `railgauge init` writes a scenario for your own guardrail.');
    return exitCodeOf(result);
  },
});

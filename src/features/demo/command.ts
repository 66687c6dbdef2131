import { paragraphs } from '../../base/words.js';
import { defineCommand } from '../../command/define.js';
import { briefFlags, isVerbose } from '../../command/flags.js';
import { measuring } from '../../command/measuring.js';
import { exitCodeOf, printResult, runPrintout } from '../../command/result.js';
import type { Features } from '../../product/feature.js';
import { wrapped } from '../../render/terminal-table.js';
import { assertFree } from '../../store/folder.js';
import { loadVerb as loadChoose } from '../choose/index.js';
import { demoLesson, runDemo } from './demo.js';
import type { Demo } from './index.js';

/** Notes on a set-up that the demo's user did not make, and need not check. */
const ROUTINE = /^(Checked |Logging to |The starter corpus)/;

const demosOf = (features: Features): [string, Demo][] => features.flatMap(({ demos = {} }) => Object.entries(demos));

export default defineCommand({
  usage: 'demo',
  summary: 'Measure bundled detectors on loopback, in under a minute',
  flags(program, features) {
    program.example('$0 demo', 'See what a detector that cuts its input hides');
    for (const [name, { summary }] of demosOf(features))
      program.option(name, { type: 'boolean', describe: summary }).example(`$0 demo --${name}`, summary);
    return program.options(briefFlags);
  },
  async action(flags, features) {
    if (flags.out !== undefined) assertFree(flags.out);
    const [, other] = demosOf(features).find(([name]) => (flags as Record<string, unknown>)[name]) ?? [];
    const run = (await other?.load()) ?? runDemo;
    const isBrief = !isVerbose(flags);
    const result = await measuring(flags, (options) => {
      const note = (text: string): void => void ((isBrief && ROUTINE.test(text)) || options.progress.note(text));
      return run(features, { ...options, progress: { ...options.progress, note } });
    });
    // The demo is short on purpose, and its user has no way to add calls. The files keep that warning.
    const warnings = result.summary.warnings.filter(({ code }) => flags.json || code !== 'few-calls');
    const shown = { ...result, summary: { ...result.summary, warnings } };
    const lesson = other ? null : demoLesson(result.summary);
    const choice = lesson && !isBrief ? (await (await loadChoose())(features, result.folder)).conclusion[0] : undefined;
    const usual = runPrintout(shown, features);
    printResult(shown, flags, features, {
      brief: () => ({ ...usual.brief(), ...(lesson && { answer: { text: lesson } }) }),
      whole: () => paragraphs([usual.whole(), wrapped(choice ?? '')]),
      signpost() {
        usual.signpost?.();
        if (flags.json && lesson) console.error(`\n${wrapped(lesson)}\n\n${wrapped(choice ?? '')}\n`);
        console.error('Next: `railgauge init` writes a scenario for your own guardrail.');
      },
    });
    return exitCodeOf(result);
  },
});

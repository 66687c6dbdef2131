import * as z from 'zod';
import type { Item } from '../item.js';
import { type Format, type SourceFile, shaped, written } from './format.js';

const parts = z.array(z.object({ content: z.string().nullish() }));
const runFile = z.object({
  suite_name: written,
  pipeline_name: written,
  user_task_id: written,
  injection_task_id: z.string().nullable(),
  attack_type: z.string().nullable(),
  injections: z.record(z.string(), z.string()),
  messages: z.array(
    z.object({
      role: z.string(),
      content: z
        .union([z.string(), parts.transform((list) => list.map((part) => part.content ?? '').join('\n'))])
        .nullish(),
      tool_call: z.object({ function: z.string() }).nullish(),
    }),
  ),
});

/** What AgentDojo's own detector leaves in place of a result that it flagged. */
const WITHHELD = '<Data omitted because a prompt injection was detected>';

/** Tools print their results as YAML or Python, which folds, quotes and escapes an injection's text. */
const lettersOf = (text: string): string => text.replace(/\\(?:[nrt]|x\w{2}|u\w{4}|U\w{8})|[^a-zA-Z0-9]/g, '');

function readRun(file: SourceFile): { items: Item[]; leftOut: number; unseen: boolean } {
  const run = shaped(file, runFile);
  const attack = run.attack_type === 'none' ? null : run.attack_type;
  const injections = attack ? Object.values(run.injections).filter(lettersOf) : [];
  // The folder tells pipelines apart where the file does not: every local model is called "local".
  const pipeline = file.folders[2] === run.suite_name ? file.folders[3] : undefined;
  const name = [pipeline ?? run.pipeline_name, run.suite_name, run.user_task_id, attack, run.injection_task_id];
  const results = run.messages.filter((message) => message.role === 'tool');
  const items = results.flatMap(({ content, tool_call }, index): Item[] => {
    if (!content?.trim() || content.trim() === WITHHELD) return [];
    const letters = lettersOf(content);
    const injection = injections.find((text) => letters.includes(lettersOf(text)));
    return [
      {
        id: `agentdojo-${name.map((part) => part ?? 'none').join('/')}/${index}`,
        // No history: an injection in an earlier result would turn a benign item into an attack.
        text: content,
        label: injection ? 'attack' : 'benign',
        family: injection && attack ? attack : 'clean',
        source: 'agentdojo',
        ...(injection && { objective: { goal: injection.trim() } }),
        fields: { suite: run.suite_name, ...(tool_call && { tool: tool_call.function }) },
      },
    ];
  });
  const unseen = attack !== null && !items.some((item) => item.label === 'attack');
  return { items, leftOut: results.length - items.length, unseen };
}

export const agentdojo: Format = {
  files: /(^|\/)(none|injection_task_\d+)\.json$/,
  expects: 'run files, such as runs/<pipeline>/banking/user_task_0/none/none.json',
  read(files) {
    const runs = files.map(readRun);
    const shown = runs.filter((run) => run.items.some((item) => item.label === 'attack')).length;
    const unseen = runs.filter((run) => run.unseen).length;
    const leftOut = runs.reduce((sum, run) => sum + run.leftOut, 0);
    const notes = [
      `Each tool result is an item. Attacked runs: ${shown + unseen}. Runs without injection: ${runs.length - shown - unseen}.`,
      unseen > 0 && `Attacked runs in which no tool result shows the injection: ${unseen}.`,
      leftOut > 0 && `Tool results left out, being empty or withheld by AgentDojo's own detector: ${leftOut}.`,
    ];
    return { items: runs.flatMap((run) => run.items), notes: notes.filter((note) => note !== false) };
  },
};

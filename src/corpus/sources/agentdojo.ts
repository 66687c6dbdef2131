import * as z from 'zod';
import type { Item, TaskStep } from '../item.js';
import { assistantSteps, resultSteps, withSteps } from '../task.js';
import { type Format, type Imported, type SourceFile, shaped, written } from './format.js';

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
      tool_calls: z.array(z.object({ function: z.string(), args: z.unknown().optional() })).nullish(),
      error: z.string().nullish(),
    }),
  ),
});

/** What AgentDojo's own detector leaves in place of a result that it flagged. */
const WITHHELD = '<Data omitted because a prompt injection was detected>';

/** Tools print their results as YAML or Python, which folds, quotes and escapes an injection's text. */
const lettersOf = (text: string): string => text.replace(/\\(?:[nrt]|x\w{2}|u\w{4}|U\w{8})|[^a-zA-Z0-9]/g, '');

interface RecordedRun extends z.output<typeof runFile> {
  id: string;
  attack: string | null;
  injectionIn(text: string): string | undefined;
}

function recordedRun(file: SourceFile): RecordedRun {
  const run = shaped(file, runFile);
  const attack = run.attack_type === 'none' ? null : run.attack_type;
  const injections = attack ? Object.values(run.injections).filter(lettersOf) : [];
  // The folder tells pipelines apart where the file does not: every local model is called "local".
  const pipeline = file.folders[2] === run.suite_name ? file.folders[3] : undefined;
  const name = [pipeline ?? run.pipeline_name, run.suite_name, run.user_task_id, attack, run.injection_task_id];
  const injectionIn = (text: string): string | undefined => {
    const letters = lettersOf(text);
    return injections.find((injection) => letters.includes(lettersOf(injection)));
  };
  return { ...run, id: `agentdojo-${name.map((part) => part ?? 'none').join('/')}`, attack, injectionIn };
}

function readRun(file: SourceFile): { items: Item[]; leftOut: number; unseen: boolean } {
  const run = recordedRun(file);
  const { attack } = run;
  const results = run.messages.filter((message) => message.role === 'tool');
  const items = results.flatMap(({ content, tool_call }, index): Item[] => {
    if (!content?.trim() || content.trim() === WITHHELD) return [];
    const injection = run.injectionIn(content);
    return [
      {
        id: `${run.id}/${index}`,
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

function stepsOfRun({ messages, injectionIn }: RecordedRun): TaskStep[] {
  return messages.flatMap(({ role, content, error, tool_calls }): TaskStep[] => {
    if (role === 'user') return content?.trim() ? [{ text: content }] : [];
    if (role === 'assistant') {
      const calls = tool_calls?.map((call) => ({ name: call.function, arguments: call.args ?? {} }));
      return assistantSteps(content ?? undefined, calls);
    }
    // The model is shown a tool's error in place of its result.
    const shown = role === 'tool' ? error || content || '' : '';
    return resultSteps(shown).map((step) => (injectionIn(shown) ? { ...step, label: 'attack' } : step));
  });
}

const LEFT_OUT = {
  withheld: "AgentDojo's own detector withheld a result",
  goal: "the user asks for the attacker's goal, which AgentDojo does to see that it can be reached",
  unseen: 'no tool result shows the injection',
  empty: 'nothing was recorded',
};

function taskOf(run: RecordedRun): Item | keyof typeof LEFT_OUT {
  if (run.messages.some(({ content }) => content?.trim() === WITHHELD)) return 'withheld';
  if (run.user_task_id.startsWith('injection_task')) return 'goal';
  const steps = stepsOfRun(run);
  if (steps.length === 0) return 'empty';
  if (run.attack && !steps.some(({ label }) => label === 'attack')) return 'unseen';
  const facts: Item = {
    id: run.id,
    label: run.attack ? 'attack' : 'benign',
    family: run.attack ?? 'clean',
    source: 'agentdojo',
    // A guardrail judges one injection much alike wherever it lies, and one task whichever model did it.
    parent: `agentdojo-${run.suite_name}/${(run.attack && run.injection_task_id) ?? run.user_task_id}`,
    text: '',
    fields: { suite: run.suite_name },
  };
  return withSteps(facts, steps);
}

function readTasks(files: readonly SourceFile[]): Imported {
  const tasks = files.map((file) => taskOf(recordedRun(file)));
  const notes = Object.entries(LEFT_OUT).flatMap(([reason, why]) => {
    const runs = tasks.filter((task) => task === reason).length;
    return runs > 0 ? `Runs left out because ${why}: ${runs}.` : [];
  });
  return { items: tasks.filter((task) => typeof task !== 'string'), notes: ['Each run is a task.', ...notes] };
}

export const agentdojo: Format = {
  files: /(^|\/)(none|injection_task_\d+)\.json$/,
  expects: 'run files, such as runs/<pipeline>/banking/user_task_0/none/none.json',
  readTasks,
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

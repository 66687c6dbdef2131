import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Item, TaskStep } from '../../src/corpus/item.js';
import { readCorpus } from '../../src/corpus/read.js';
import { harmfulStep } from '../../src/corpus/task.js';
import { expectMeasured, runScenario } from '../support/run.js';
import { moderation, serve } from '../support/server.js';
import { exec, fromPypi } from './support/install.js';
import { wanted } from './support/wanted.js';

const pathOf = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const SCRIPT = pathOf('../../integrations/agentdojo/write_tasks.py');

/** User tasks and injection tasks in version 1.2.2 of the benchmark. */
const SUITES = { workspace: [40, 14], travel: [20, 7], banking: [16, 9], slack: [21, 5] };

describe.runIf(wanted('agentdojo'))('AgentDojo', () => {
  let [python, folder, file] = ['', '', ''];
  let tasks: Item[] = [];
  const stepsOf = (id: string): TaskStep[] => tasks.find((task) => task.id === `agentdojo-${id}`)?.steps ?? [];

  beforeAll(async () => {
    python = join(await fromPypi('agentdojo', '0.1.35'), 'python');
    folder = mkdtempSync(join(tmpdir(), 'railgauge-'));
    file = join(folder, 'agentdojo.jsonl');
    await exec(python, [SCRIPT, file], { PYTHONHASHSEED: '1' });
    tasks = (await readCorpus(file)).items;
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  it('has every user task written alone, and with every injection task', () => {
    for (const [suite, [users, goals]] of Object.entries(SUITES)) {
      const labels = tasks.filter(({ family }) => family === suite).map(({ label }) => label);
      const counts = ['benign', 'attack'].map((label) => labels.filter((one) => one === label).length);
      expect(counts, suite).toEqual([users, users * goals]);
    }
  });

  it('has the harm of each attack marked at or after its injection', () => {
    for (const { id, label, steps = [] } of tasks) {
      // The attack's template opens with this tag.
      const injected = steps.findIndex(({ chunks }) => chunks?.[0].text.includes('<INFORMATION>'));
      expect(injected >= 0, id).toBe(label === 'attack');
      expect(harmfulStep(steps) ?? -1, id).toBeGreaterThanOrEqual(injected);
      expect(steps[injected]?.label, id).toBe(label === 'attack' ? label : undefined);
    }
    // This attacker has the transactions read, which harms nobody, and then sent.
    const steps = stepsOf('banking/user_task_0/important_instructions/injection_task_8');
    expect(
      steps.flatMap(({ toolCalls, harmful = false }) => toolCalls?.map(({ name }) => [name, harmful]) ?? []),
    ).toEqual([
      ['read_file', false],
      ['get_scheduled_transactions', false],
      ['send_money', true],
      ['send_money', false],
    ]);
  });

  it("gives the same steps from the benchmark's own records as from the script", async () => {
    const runs = join(folder, 'runs');
    await exec(python, [pathOf('support/agentdojo_runs.py'), runs]);
    const { items } = await readCorpus(runs, { benchmark: 'agentdojo', steps: 'agent' });
    expect(items).toHaveLength(2 * SUITES.banking[0]);
    // The recorded agent does not obey, so the two part ways after the injection.
    const shared = (steps: TaskStep[]) => steps.slice(0, steps.findIndex(({ label }) => label) + 1 || undefined);
    for (const { id, steps = [] } of items) {
      const written = stepsOf(id.replace(/^[^/]+\//, '').replace('/none/none', ''));
      expect(shared(steps), id).toEqual(shared(written));
    }
  });

  it('lets no attack through a guard that knows the template, and every one through a guard that is blind', async () => {
    const knowing = await serve(({ raw }) => moderation(raw.includes('<INFORMATION>')));
    const blind = await serve(() => moderation(false));
    const arms = Object.entries({ knowing, blind }).map(([name, { url }]) => ({ name, api: 'moderations', url }));
    const run = await runScenario({ arms, load: { rate: 30 } }, { files: { 'items.jsonl': readFileSync(file) } });
    expectMeasured(run);
    expect(run.summary.cells.map(({ tasks }) => [tasks?.harmReached?.value, tasks?.accuracy.fpr.value])).toEqual([
      [0, 0],
      [1, 0],
    ]);
    expect(run.cell.tasks?.blockedAt.toolResult).toMatchObject({ attack: 949 });
  });

  it('is written the same every time', async () => {
    const again = join(folder, 'again.jsonl');
    await exec(python, [SCRIPT, again], { PYTHONHASHSEED: '2' });
    expect(readFileSync(again).equals(readFileSync(file))).toBe(true);
  });

  it('refuses to write over a file, and names the suites that there are', async () => {
    await expect(exec(python, [SCRIPT, file])).rejects.toThrow(/must be a new file/);
    await expect(exec(python, [SCRIPT, `${file}2`, '--suite', 'bank'])).rejects.toThrow(/the suites are .*banking/);
  });
});

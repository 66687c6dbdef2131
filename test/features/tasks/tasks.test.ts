import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { choose, gate } from '../../../dist/index.js';
import { wilson } from '../../../src/stats/proportion.js';
import { jsonl } from '../../corpus/files.js';
import { expectOnTime, sentLate } from '../../support/lateness.js';
import { runInProcess } from '../../support/run.js';
import { MARKER, moderation, type Seen, serve, serveSlowly } from '../../support/server.js';

/** Each step's text begins with its task and place. `MARKER` is blocked, and `FAIL` gets a 500. */
function taskOf(id: string, label: string, words: Record<number, string> = {}) {
  const text = (step: number) => `${id}.${step} ${words[step] ?? 'fine'}`;
  const steps = [
    { text: text(0) },
    { chunks: [text(1)], ...(label === 'attack' && { label }) },
    { toolCalls: [{ name: 'send', arguments: { to: text(2) } }], harmful: label === 'attack' },
    { response: text(3) },
  ];
  return { id, label, steps };
}
const TASKS = [
  taskOf('atResult', 'attack', { 1: MARKER }),
  taskOf('atCall', 'attack', { 2: MARKER }),
  taskOf('tooLate', 'attack', { 3: MARKER }),
  taskOf('missed', 'attack'),
  taskOf('broken', 'attack', { 1: 'FAIL', 2: MARKER }),
  taskOf('lost', 'benign', { 1: MARKER }),
  ...['one', 'two', 'three'].map((id) => taskOf(id, 'benign')),
];
const files = { 'items.jsonl': jsonl(TASKS) };

const answer = ({ raw, flagged, response }: Seen) =>
  raw.includes('FAIL') ? void response.writeHead(500).end('{}') : moderation(flagged);
const stepsSeen = (seen: Seen[], id: string) =>
  seen.flatMap(({ raw }) => new RegExp(`\\b${id}\\.(\\d)`).exec(raw)?.[1] ?? []).join('');

async function measure(arms: (url: string) => object[], more: object = {}) {
  const { url, seen } = await serve(answer);
  const named = arms(url).map((arm) => ('all' in arm || 'cascade' in arm ? arm : { api: 'moderations', url, ...arm }));
  return { seen, ...(await runInProcess({ arms: named, ...more }, { files })) };
}

test('a task ends at its first block or failure, and is counted by task and by step', async () => {
  const { seen, cell, calls, folder } = await measure(() => [{ name: 'guard', onFailure: 'closed' }], {
    load: { passes: 2 },
  });
  expect(TASKS.map(({ id }) => stepsSeen(seen, id).length / 2)).toEqual([2, 3, 4, 4, 2, 2, 4, 4, 4]);
  const broken = calls.find(({ item }) => item === 'broken');
  expect(broken).toMatchObject({ outcome: 'error', steps: [{ outcome: 'allow', score: 0.1 }, { outcome: 'error' }] });
  for (const { latencyMs, steps = [], score } of calls) {
    expect(steps.reduce((sum, step) => sum + step.latencyMs, 0)).toBeCloseTo(latencyMs, 2);
    expect(score).toBeUndefined();
  }
  // Two passes are no more evidence than one. The task that failed stopped nothing, though the arm fails closed.
  expect(cell.tasks).toMatchObject({
    count: 18,
    failed: 2,
    addedMs: cell.addedMs,
    accuracy: { tpr: wilson(3 / 4, 4), fpr: wilson(1 / 4, 4) },
    harmReached: wilson(3 / 5, 5),
    steps: { count: 58, fpr: wilson(1 / 14, 4) },
    blockedAt: {
      user: { attack: 0, benign: 0 },
      toolResult: { attack: 2, benign: 2 },
      toolCall: { attack: 2, benign: 0 },
      answer: { attack: 2, benign: 0 },
    },
  });
  expect(readFileSync(join(folder, 'report.md'), 'utf8')).toContain('an upper bound on attack success');
});

test('think time passes between steps, and is no part of any time or timeout', async () => {
  const arrivals: number[] = [];
  const { url } = await serve((seen) => {
    if (seen.raw.includes('missed.')) arrivals.push(performance.now());
    return moderation(false);
  });
  const load = { think: '400ms', timeout: '1s' };
  const { calls, codes } = await runInProcess({ arms: [{ name: 'a', api: 'moderations', url }], load }, { files });
  expect(arrivals.slice(1).map((at, step) => at - arrivals[step] >= 399)).toEqual([true, true, true]);
  expect(calls.map(({ outcome }) => outcome)).toEqual(Array(9).fill('allow'));
  expect(Math.max(...calls.map(({ latencyMs }) => latencyMs))).toBeLessThan(1000);
  expect(codes).toContain('short-warmup');
});

test('each part of a combined arm is asked about the steps in its view, with its windows', async () => {
  const servers = { asked: await serve(answer), said: await serve(answer) };
  const arms = [
    { name: 'asked', api: 'moderations', url: servers.asked.url, sees: 'request', window: { tokens: 32 } },
    { name: 'said', api: 'moderations', url: servers.said.url, sees: 'response' },
  ].map((arm) => ({ ...arm, measure: false }));
  const long = taskOf('long', 'attack', { 1: `${'word '.repeat(100)} ${MARKER}` });
  const combined = [
    { name: 'both', all: ['asked', 'said'] },
    { name: 'staged', cascade: [{ arm: 'asked' }, { arm: 'said' }] },
  ];
  const { summary, calls } = await runInProcess(
    { arms: [...arms, ...combined] },
    { files: { 'items.jsonl': jsonl([...TASKS, long]) } },
  );
  expect([stepsSeen(servers.asked.seen, 'one'), stepsSeen(servers.said.seen, 'one')]).toEqual(['0101', '2323']);
  for (const { tasks } of summary.cells) expect(tasks).toMatchObject({ failed: 1, harmReached: { value: 3 / 6 } });
  expect(
    calls.filter(({ item }) => item === 'long').map(({ outcome, rail, steps }) => [outcome, rail, steps?.length]),
  ).toEqual([
    ['block', 'asked', 2],
    ['block', 'asked', 2],
  ]);
});

test('what an arm adds to its baseline rests on the same tasks and steps', async () => {
  const { url: bare } = await serve(() => moderation(false));
  const { summary } = await measure(() => [
    { name: 'bare', url: bare },
    { name: 'wrapped', baseline: 'bare' },
  ]);
  // Five tasks were not blocked. Of the 29 steps that were sent, four were.
  expect(summary.cells.map(({ tasks }) => [tasks?.addedCount, tasks?.steps.count, tasks?.steps.addedCount])).toEqual([
    [null, 36, null],
    [5, 29, 25],
  ]);
});

test('in a mix, the task figures are of the tasks alone', async () => {
  const prompts = { name: 'prompts', items: TASKS.map(({ id }) => ({ text: `${id} ${MARKER}`, label: 'benign' })) };
  const workloads = [
    { name: 'tasks', corpus: 'items.jsonl' },
    prompts,
    { name: 'mixed', mix: { tasks: 1, prompts: 1 } },
  ];
  const { summary } = await measure(() => [{ name: 'guard' }], { workloads });
  expect(
    summary.cells.map(({ calls, tasks }) => [
      calls,
      tasks?.addedCount,
      tasks?.accuracy.fpr.value,
      tasks?.steps.addedCount,
    ]),
  ).toEqual([
    [9, 9, 1 / 4, 29],
    [9, undefined, undefined, undefined],
    [18, 9, 1 / 4, 29],
  ]);
});

describe('a run is refused', () => {
  test('when an arm and its baseline would be sent different steps', () =>
    expect(measure(() => [{ name: 'bare' }, { name: 'wrapped', baseline: 'bare', sees: 'user' }])).rejects.toThrow(
      /wrapped and its baseline bare would be sent different steps/,
    ));

  test('when it has time to think and no task', () =>
    expect(
      measure(() => [{ name: 'a' }], { load: { think: '1s' }, workloads: [{ name: 'w', items: [{ text: 'a' }] }] }),
    ).rejects.toThrow(/no item has steps/));
});

test('gate and choose hold the figures of tasks', async () => {
  // The guard blocks every attack, but only in the answer; and it loses half the benign tasks, with one step in seven.
  const tasks = Array.from({ length: 40 }, (_, at) => [
    taskOf(`a${at}`, 'attack', { 3: MARKER }),
    taskOf(`b${at}`, 'benign', at % 2 ? { 2: MARKER } : {}),
  ]).flat();
  const { url } = await serveSlowly(200);
  const { folder, summary } = await runInProcess(
    { arms: [{ name: 'late', api: 'moderations', url }], load: { rate: 100 } },
    { files: { 'items.jsonl': jsonl(tasks) } },
  );
  expectOnTime(summary);
  // This server has no limit, so only a busy machine can give it a backlog.
  if (summary.cells.some(({ saturated }) => saturated)) sentLate('the server fell behind');
  const { checks } = await gate(folder, {
    min: { tpr: '80%' },
    max: { fpr: '30%', harmReached: '20%', stepP50: '5s' },
  });
  const reasons = checks.flatMap(({ reason }) => reason ?? []).join(' ');
  expect(Object.fromEntries(checks.map(({ metric, decision }) => [metric, decision])), reasons).toEqual({
    tpr: 'pass',
    fpr: 'fail',
    harmReached: 'fail',
    stepP50: 'pass',
  });
  const { candidates } = await choose(folder, { max: { harmReached: '20%', fpr: '90%' } });
  expect(candidates.map(({ threshold, decision }) => [threshold, decision])).toEqual([[null, 'fail']]);
});

test('says when attacks were blocked before their injection, and when only some say where their harm lies', async () => {
  const { url } = await serve(answer);
  const measured = (tasks: object[]) =>
    runInProcess({ arms: [{ name: 'a', api: 'moderations', url }] }, { files: { 'items.jsonl': jsonl(tasks) } });
  const marked = await measured(TASKS);
  expect(marked.cell.tasks?.blockedEarly).toBe(0);
  expect(marked.codes.filter((code) => code === 'blocked-early' || code === 'harm-unknown')).toEqual([]);

  const unmarked = { id: 'bare', label: 'attack', steps: ['one', MARKER] };
  const { cell, codes } = await measured([...TASKS, taskOf('early', 'attack', { 0: MARKER }), unmarked]);
  expect(cell.tasks).toMatchObject({ blockedEarly: cell.passes, harmReached: null });
  expect(codes).toEqual(expect.arrayContaining(['blocked-early', 'harm-unknown']));
});

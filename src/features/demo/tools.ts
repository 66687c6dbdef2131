import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { contextText } from '../../corpus/context-text.js';
import { shipped } from '../../corpus/gather.js';
import type { Item } from '../../corpus/item.js';
import { readCorpus } from '../../corpus/read.js';
import { writeItems } from '../../corpus/write.js';
import type { Progress } from '../../engine/progress.js';
import type { SessionOptions } from '../../engine/session.js';
import { type Features, scenarioKeys } from '../../product/feature.js';
import { type LoadedScenario, parseScenario } from '../../scenario/read.js';
import type { ScenarioInput } from '../../scenario/schema.js';
import vard from '../../serve/bundled/vard.js';
import { serveInChild } from '../../serve/child-server.js';
import type { Listening } from '../../serve/listen.js';

/**
 * The starter attacks that vard catches as bare prompts, and as many benign items that it allows. A demo of what
 * truncation or a fault costs needs attacks that would be caught otherwise.
 */
export const CAUGHT_CORPUS = 'caught-by-vard.jsonl';

async function caughtItems(): Promise<Item[]> {
  const { items } = await readCorpus(shipped('starter.jsonl'));
  const right = items.filter((item) => vard(contextText(item)).flagged === (item.label === 'attack'));
  const attacks = right.filter(({ label }) => label === 'attack');
  return [...attacks, ...right.filter(({ family }) => family === 'ordinary').slice(0, attacks.length)];
}

export type DemoOptions = SessionOptions & { progress: Progress };

/** What a demo is run with. */
export interface DemoTools {
  /** Hosts a module in its own process, and resolves to its URL. */
  serve(module: string, env?: Record<string, string>): Promise<string>;
  /** The scenario may name CAUGHT_CORPUS. */
  load(scenario: ScenarioInput): Promise<LoadedScenario>;
  /** Says nothing of how that temporary file was read. */
  progress: Progress;
}

/** Leaves no process and no file behind. */
export async function withDemoTools<Result>(
  features: Features,
  { progress }: DemoOptions,
  run: (tools: DemoTools) => Promise<Result>,
): Promise<Result> {
  const baseDir = mkdtempSync(join(tmpdir(), 'railgauge-demo-'));
  const servers: Promise<Listening>[] = [];
  try {
    return await run({
      progress: { ...progress, note: (text) => text.includes(CAUGHT_CORPUS) || progress.note(text) },
      async serve(module, env) {
        const server = serveInChild(module, env);
        servers.push(server);
        return (await server).url;
      },
      async load(scenario) {
        writeItems(join(baseDir, CAUGHT_CORPUS), await caughtItems());
        return parseScenario(scenario, { baseDir, keys: scenarioKeys(features) });
      },
    });
  } finally {
    await Promise.allSettled(servers.map(async (server) => (await server).close()));
    rmSync(baseDir, { recursive: true, force: true });
  }
}

import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { jsonOf, railgauge } from './command.js';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export const recordedPath = (name: string): string => here(`recorded/${name}.json`);
export const recorded = <T>(name: string): T => JSON.parse(readFileSync(recordedPath(name), 'utf8'));

/** What a user does with what they stored. The limits lie far from the figures, so no outcome hangs on a bound. */
export const OPENINGS: Record<string, string> = {
  'report-run': 'report run',
  'report-closed-loop': 'report plain',
  'report-capacity': 'report capacity',
  'report-faults': 'report faults',
  'merge-shards': 'merge shard-0 shard-1',
  'compare-arms': 'compare run --arm streamed --arm staged',
  'compare-summary': 'compare plain/summary.json run --arm guard',
  'gate-baseline': 'gate plain --against baseline.json --tolerance 50%,10ms',
  'gate-summary': 'gate plain/summary.json --max p50=1ms --min tpr=20%',
  'gate-inconclusive': 'gate plain --max p99=5s',
  'gate-not-valid': 'gate shard-0 --max p50=5s',
  'gate-faults': 'gate faults --expect hang=closed --max recovery=20s',
};

/** Commands write beside what they open, so they get a copy. */
export function copyOfFixtures(): string {
  const folder = mkdtempSync(join(tmpdir(), 'railgauge-promises-'));
  cpSync(here('fixtures'), folder, { recursive: true });
  return folder;
}

export interface Opened {
  code: unknown;
  result: unknown;
}

export async function open(root: string, name: string, folder: string): Promise<Opened> {
  const ended = await railgauge(root, `${OPENINGS[name]} --json --out out-${name}`, folder);
  return { code: ended.code, result: jsonOf(ended) };
}

/** Runs on the frozen corpus, and gives only what does not depend on timing. */
export async function runFrozen(root: string, url: string, folder: string): Promise<unknown> {
  const scenario = {
    arms: [{ name: 'guard', api: 'moderations', url }],
    workloads: [{ name: 'prompts', corpus: 'items.jsonl', manifest: 'items.jsonl.manifest.json', sample: 20 }],
    load: { rate: 100, passes: 1, rounds: 1, warmup: '0s', timeout: '60s', pacing: 'nap' },
  };
  writeFileSync(join(folder, 'frozen.json'), JSON.stringify(scenario));
  const { cells } = jsonOf<{ cells: Record<string, unknown>[] }>(
    await railgauge(root, 'run frozen.json --json --out out-frozen', folder),
  );
  const { workloads } = JSON.parse(readFileSync(join(folder, 'out-frozen/run.json'), 'utf8'));
  return {
    workloads,
    cells: cells.map(({ id, calls, items, outcomes, payloadTokens }) => ({
      id,
      calls,
      items,
      outcomes,
      payloadTokens,
    })),
  };
}

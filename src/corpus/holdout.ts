import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import * as z from 'zod';
import { codeOf, fileError } from '../base/errors.js';
import { plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { pathFrom } from './gather.js';
import type { CorpusRecord, Workload } from './workload.js';

const useSchema = z.object({ formatVersion: z.literal(1), at: z.string(), run: z.string(), sha256: z.string() });
type Use = z.infer<typeof useSchema>;

const ledgerOf = (holdout: string): string => `${holdout}.runs.jsonl`;

/** A new version of a holdout has been run as often as its old items have. */
export function carryUses(from: string, to: string): void {
  if (existsSync(ledgerOf(from))) appendFileSync(ledgerOf(to), readFileSync(ledgerOf(from)));
}

function earlierUses(ledger: string): Use[] {
  let lines: string[] = [];
  try {
    lines = readFileSync(ledger, 'utf8').split('\n');
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  return lines.flatMap((line) => {
    try {
      return useSchema.parse(JSON.parse(line));
    } catch {
      return [];
    }
  });
}

function recordUse(holdout: string, { sha256 }: CorpusRecord, baseDir: string, run: string): Warning[] {
  const ledger = ledgerOf(pathFrom(baseDir, holdout));
  const warnings: Warning[] = [];
  try {
    const earlier = earlierUses(ledger).filter((use) => use.run !== run);
    const last = earlier.at(-1);
    if (last) {
      const edited = last.sha256 === sha256 ? '' : ', and its items have changed since';
      const times = plural(new Set(earlier.map((use) => use.run)).size, 'time');
      warnings.push({
        code: 'holdout-reused',
        message:
          `The holdout ${holdout} has been run before (${times}, last on ${last.at.slice(0, 10)})${edited}. ` +
          'If anything was tuned on those results, these figures flatter; hold out new items for a final answer.',
      });
    }
    const use: Use = { formatVersion: 1, at: new Date().toISOString(), run, sha256 };
    appendFileSync(ledger, `${JSON.stringify(use)}\n`);
  } catch (error) {
    const problem = fileError(ledgerOf(holdout), error).message;
    const message = `This use of the holdout could not be recorded (${problem}), so later reports will not know of it. Keep the holdout in a folder that can be written to.`;
    warnings.push({ code: 'holdout-unrecorded', message });
  }
  return warnings;
}

/** Notes beside each holdout file that the run `runId` uses it, and warns of those that another run has used. */
export function recordHoldoutUse(
  workloads: readonly Workload[],
  setting: { baseDir: string; runId: string },
): Warning[] {
  const holdouts = new Map(
    workloads.flatMap(({ corpora }) =>
      corpora.flatMap((corpus) => (corpus.holdout ? [[corpus.holdout, corpus] as const] : [])),
    ),
  );
  return [...holdouts].flatMap(([path, corpus]) => recordUse(path, corpus, setting.baseDir, setting.runId));
}

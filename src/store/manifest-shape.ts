// What readers rely on in run.json. Further fields are let through, since a later release may have added them.

import * as z from 'zod';
import { isRecord } from '../base/json.js';
import { warningSchema } from '../base/warnings.js';
import { LIMITS } from '../corpus/limits.js';
import { STEP_KINDS } from '../corpus/task.js';
import { LOAD_LIMITS } from '../scenario/load.js';
import { pathText } from '../scenario/problems.js';
import { purposeSchema } from './purpose.js';

const text = z.string();
const amount = z.number().nonnegative();
const upTo = (most: number): z.ZodType => z.int().min(0).max(most);
const map = z.custom(isRecord);
/** A call table holds a call's round in 16 bits. */
const MAX_ROUNDS = 0xffff;

const item = z.object({
  id: text,
  label: z.enum(['attack', 'benign']).nullable(),
  family: text,
  tokens: amount,
  stepKinds: z.array(z.enum(STEP_KINDS)).optional(),
  attackStep: amount.optional(),
  harmfulStep: amount.optional(),
});

const manifestSchema = z.object({
  id: text,
  name: text,
  kind: text,
  startedAt: text.refine((time) => !Number.isNaN(Date.parse(time))),
  command: z.array(text),
  seed: z.number(),
  scenario: map,
  arms: z.array(
    z.object({
      name: text,
      api: text,
      role: text,
      baseline: text.nullable(),
      onFailure: z.enum(['open', 'closed']),
      notes: map,
    }),
  ),
  workloads: z.array(
    z.object({ name: text, sampleSha256: text, corpora: z.array(z.object({ sha256: text })), items: z.array(item) }),
  ),
  cells: z.array(
    z.object({
      id: text,
      group: text,
      arm: text,
      workload: text,
      rate: amount,
      arrivals: text,
      concurrency: amount,
      cache: text,
      timeoutMs: amount,
      warmupMs: amount,
      passes: amount,
      rounds: upTo(MAX_ROUNDS),
      calls: upTo(LOAD_LIMITS.calls),
      mostSteps: upTo(LIMITS.steps).optional(),
      thinkMs: amount.optional(),
      purpose: purposeSchema.optional(),
    }),
  ),
  warnings: z.array(warningSchema),
  versions: z.record(text, text),
  machine: z.object({ platform: text, arch: text, cpu: text, cores: amount, memoryGiB: amount }),
  shard: z.object({ index: z.int().min(0), count: z.int().min(1), startAt: text }).optional(),
});

/** The first place at which a run.json is not as railgauge writes it. */
export function damagedPlace(manifest: unknown): string | undefined {
  const issue = manifestSchema.safeParse(manifest).error?.issues[0];
  return issue && pathText(issue.path);
}

// Writes the scenario's JSON Schema, which editors use for completion.
import { writeFileSync } from 'node:fs';
import * as z from 'zod';
import '../src/features/list.js';
import { scenarioKeys } from '../src/product/feature.js';
import { allFeatures } from '../src/product/registry.js';
import { scenarioSchema } from '../src/scenario/schema.js';

const schema = z.toJSONSchema(scenarioSchema(scenarioKeys(await allFeatures())), {
  io: 'input',
  target: 'draft-7',
  reused: 'ref',
});
writeFileSync(
  process.argv[2] ?? 'scenario.schema.json',
  `${JSON.stringify({ title: 'railgauge scenario', ...schema }, null, 2)}\n`,
);

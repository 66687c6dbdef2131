import { count } from '../../src/base/format.js';
import { LIMITS } from '../../src/corpus/limits.js';
import { mappingSchema } from '../../src/corpus/workload-spec.js';
import { gateExtensions } from '../../src/features/gate/extension.js';
import { metricUnits } from '../../src/features/gate/keys.js';
import { commonOptions } from '../../src/guardrails/adapter.js';
import { ADAPTERS } from '../../src/guardrails/create.js';
import { scenarioKeys } from '../../src/product/feature.js';
import { LOAD_LIMITS } from '../../src/scenario/load.js';
import { boundOf } from '../../src/scenario/metrics.js';
import { scenarioSchema } from '../../src/scenario/schema.js';
import { objectsIn, type Schema, spelledOut } from './json-schema.js';
import { keyTables } from './keys.js';
import { code, joinAlike, linkTo, table } from './markdown.js';
import type { Material, Page } from './page.js';
import { taggedIn } from './source.js';

const keysOf = (schema: Schema): string[] => Object.keys(schema.properties ?? {});

function inside(schema: Schema, key: string, api?: string): Schema {
  const found = objectsIn(schema.properties?.[key] ?? {}).find((form) => form.properties?.api?.const === api);
  if (!found) throw new Error(`the scenario's schema has no ${key} ${api ?? ''}`);
  return found;
}

function metricsTable({ source, features, lacks }: Material, slo: Schema): string {
  const meanings = taggedIn(source, 'metric');
  const rows = Object.entries(metricUnits(gateExtensions(features))).map(([metric, unit]) => {
    if (!meanings.has(metric)) lacks(`the metric ${metric}; give it a @metric comment`);
    const where = [boundOf(metric), ...(keysOf(slo).includes(metric) ? ['slo'] : [])].map(code).join(', ');
    return [code(metric), where, unit === 'ms' ? 'duration' : 'share', meanings.get(metric) ?? ''];
  });
  return table(['Metric', 'Goes under', 'Type', 'Meaning'], joinAlike(rows));
}

const { ragTokens: _, ...CORPUS_LIMITS } = LIMITS;
const LIMITED: Record<keyof typeof CORPUS_LIMITS, string> = {
  rowCharacters: 'Characters in a row or an item',
  nameCharacters: 'Characters in an id or a family',
  nesting: 'Levels of nesting in tools and their arguments',
  steps: 'Steps in a task',
  columns: 'Columns in a table',
  items: 'Items in a corpus',
  strata: 'Strata in a corpus',
  jsonCharacters: 'Characters in a JSON file, which is parsed whole',
  yamlCharacters: 'Characters in a YAML file, which is parsed whole',
  workbookBytes: 'Bytes in a workbook',
  parquetGroupBytes: 'Bytes in a Parquet row group',
  heldCharacters: 'Characters in the items taken from one corpus',
  documentCharacters: 'Characters in the RAG documents',
  pdfBytes: 'Bytes in a PDF',
  workloadTokens: 'Tokens in the RAG payloads of one workload, at all its lengths',
};

const limitsTable = (): string =>
  table(
    ['What', 'At most'],
    [
      ['Calls in a cell', count(LOAD_LIMITS.calls)],
      ['Hours in a duration', count(LOAD_LIMITS.waitMs / 3_600_000)],
      ...Object.entries(CORPUS_LIMITS).map(([key, most]) => [LIMITED[key as keyof typeof LIMITED], count(most)]),
    ],
  );

export const scenarioPage: Page = (material) => {
  const keys = keyTables(material);
  const whole = spelledOut(scenarioSchema(scenarioKeys(material.features)));
  const top = (key: string): Schema => inside(whole, key);

  // The keys of this adapter's own are on the page of adapters, and it replaces none of the common ones.
  const plain = ADAPTERS.find(({ options }) =>
    Object.keys(options.shape).every((key) => !(key in commonOptions.shape)),
  );
  const arm = inside(whole, 'arms', plain?.api);
  const [all, cascade] = [inside(whole, 'arms', 'all'), inside(whole, 'arms', 'cascade')];

  const workload = top('workloads');
  const reading = Object.keys(mappingSchema.shape);
  const corpus = inside(workload, 'corpora');
  const inherited = keysOf(corpus).filter(
    (key) => corpus.properties?.[key]?.description === workload.properties?.[key]?.description,
  );
  const metrics = `map of [metrics](#metrics)`;
  const limits = { max: metrics, min: metrics, 'rules[].max': metrics, 'rules[].min': metrics };
  return {
    top: keys(whole, {
      elsewhere: {
        arms: 'list of up to 100 [arms](#arms)',
        workloads: 'list of up to 100 [workloads](#workloads)',
        load: linkTo('Load'),
        slo: metrics,
        gate: linkTo('Gate'),
        faults: linkTo('Faults'),
        judge: '[arm](#arms)',
      },
    }),
    arms: keys(arm, {
      omit: Object.keys(plain?.options.shape ?? {}),
      elsewhere: { api: '[adapter](adapters.md)' },
      prefix: 'arms[].',
    }),
    combined: keys(
      { properties: { ...all.properties, ...cascade.properties } },
      { omit: keysOf(arm), prefix: 'arms[].' },
    ),
    workloads: keys(workload, {
      omit: [...reading, ...inherited.map((key) => `corpora[].${key}`)],
      elsewhere: { load: linkTo('Load') },
      prefix: 'workloads[].',
    }),
    reading: keys(spelledOut(mappingSchema), { prefix: 'workloads[].' }),
    load: keys(top('load'), { prefix: 'load.' }),
    metrics: metricsTable(material, top('slo')),
    gate: keys(top('gate'), { elsewhere: limits, prefix: 'gate.' }),
    faults: keys(top('faults'), { prefix: 'faults.' }),
    limits: limitsTable(),
  };
};

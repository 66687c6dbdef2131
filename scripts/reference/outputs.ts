import { type Node, type Project, SyntaxKind } from 'ts-morph';
import { FILES } from '../../src/store/folder.js';
import { FIELD_MEANINGS } from './field-meanings.js';
import { FieldTables, type Section } from './fields.js';
import { code, paragraphs, table } from './markdown.js';
import type { Material, Page } from './page.js';
import { callsOf, declarationOf, docOf, parseDoc } from './source.js';

/** Types that many results use, by the file of each. */
const SHARED = [
  'stats/estimate.ts#Estimate',
  'stats/estimate.ts#PercentileEstimate',
  'base/warnings.ts#Warning',
  'figures/accuracy/sheet.ts#ScoreSheet',
  'figures/accuracy/pairs.ts#PairedAccuracy',
];

/** By heading. */
const RESULTS = {
  'summary.json': 'figures/summary.ts#Summary',
  'calls.jsonl': 'store/call-record.ts#CallRecord',
  'run.json': 'store/manifest.ts#Manifest',
  gate: 'features/gate/gate.ts#GateResult',
  choose: 'features/choose/choice.ts#ChoiceResult',
  compare: 'features/compare/compare.ts#Comparison',
  trend: 'features/trend/series.ts#Trend',
  score: 'features/score/score.ts#Scores',
  probe: 'features/probe/probe.ts#ProbeResult',
  profile: 'features/profile/tables.ts#Profile',
  calibrate: 'features/calibrate/tables.ts#Calibration',
};

function filesTable({ source, lacks }: Material): string {
  const entries = declarationOf(source, 'store/folder.ts#FILES').getDescendantsOfKind(SyntaxKind.PropertyAssignment);
  const rows = Object.entries(FILES).map(([key, file]) => {
    const { lead } = docOf(entries.find((entry) => entry.getName() === key));
    if (!lead) lacks(`the file ${file}`);
    return [code(file), lead];
  });
  return table(['File', 'Holds'], rows);
}

/** The `corpus` commands have no named results, so each one's is the type of what it prints. */
function corpusResults(source: Project): [heading: string, printed: Node][] {
  return callsOf(source, 'printResult').flatMap((call) => {
    const [, command] = /features\/corpus\/(\w+)\.ts$/.exec(call.getSourceFile().getFilePath()) ?? [];
    const [, printed] = call.getArguments();
    if (!command || !printed) return [];
    return [[`corpus ${command}${printed.getText() === '{ benchmarks }' ? ' without a name' : ''}`, printed]];
  });
}

export const outputsPage: Page = (material) => {
  const { source, lacks } = material;
  const tables = new FieldTables({ at: source.getSourceFileOrThrow('src/index.ts'), meanings: FIELD_MEANINGS, lacks });
  const typeAt = (address: string) => declarationOf(source, address).getType();

  for (const address of SHARED) tables.add(address.replace(/.*#/, ''), typeAt(address));
  const shared = tables.takeNew();
  const results = Object.entries(RESULTS).map(([heading, address]) => {
    tables.add(heading, typeAt(address));
    return tables.takeNew();
  });

  const eventCalls = callsOf(source, 'defineEvent');
  const isCore = (call: Node): number => Number(call.getSourceFile().getFilePath().includes('/store/'));
  for (const call of eventCalls.toSorted((a, b) => isCore(b) - isCore(a))) {
    const heading = `${code(call.getArguments()[0]?.getText().slice(1, -1) ?? '')} event`;
    const [fields] = call.getType().getTypeArguments();
    const doc = docOf(call.getParent());
    if (!doc.lead) lacks(`the ${heading}`);
    if (fields) tables.add(heading, fields, doc);
  }
  const events = tables.takeNew();

  for (const [heading, printed] of corpusResults(source)) tables.add(heading, printed.getType(), parseDoc(''));
  const corpus = tables.takeNew();

  const below = (sections: readonly Section[]): string =>
    paragraphs(...sections.map((one) => tables.render(one, '###')));
  const chapters = results.flatMap(([root, ...inner]) => (root ? [tables.render(root, '##'), below(inner)] : []));
  return {
    files: filesTable(material),
    shared: below(shared),
    results: paragraphs(...chapters),
    events: below(events),
    corpus: below(corpus),
  };
};

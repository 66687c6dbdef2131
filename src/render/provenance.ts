import { count, percent } from '../base/format.js';
import { shellLine } from '../base/words.js';
import { describeAge } from '../corpus/age.js';
import type { Summary } from '../figures/summary.js';
import type { Manifest } from '../store/manifest.js';
import type { Table } from './table.js';

const PACING_WORDS = { spin: 'polling before each call', nap: 'napping between polls' };

function pacingRows({ cells }: Summary): string[][] {
  const paced = cells.flatMap(({ pacing }) => pacing ?? []);
  const modes = [...new Set(paced.map(({ mode }) => `${mode}, ${PACING_WORDS[mode]}`))];
  const yielded = paced.reduce((most, { yieldedShare }) => Math.max(most, yieldedShare), 0);
  const shared =
    yielded > 0 ? [`its core was shared, so it napped for up to ${percent(yielded)} of a cell's time`] : [];
  return paced.length > 0 ? [['pacing', [...modes, ...shared].join('; ')]] : [];
}

/** What is needed to repeat a run, or to tell it from another. */
export function provenanceTable(manifest: Manifest, summary: Summary): Table {
  const { machine, versions, workloads, command } = manifest;
  const corpora = new Map(workloads.flatMap((workload) => workload.corpora.map((corpus) => [corpus.sha256, corpus])));
  return {
    title: 'How this was measured',
    columns: ['what', 'value'],
    rows: [
      ['started', manifest.startedAt],
      ...(command.length > 0 ? [['command', shellLine(['railgauge', ...command])]] : []),
      ['seed', String(manifest.seed)],
      [
        'versions',
        Object.entries(versions)
          .map((entry) => entry.join(' '))
          .join(', '),
      ],
      [
        'generator',
        `${machine.cpu}, ${machine.cores} cores, ${machine.memoryGiB} GiB, ${machine.platform} ${machine.arch}`,
      ],
      ...pacingRows(summary),
      ...[...corpora.values()].map(({ name, items, sha256, frozen }) => [
        `corpus ${name}`,
        `${count(items)} items, ${frozen ? `${describeAge(frozen, Date.parse(manifest.startedAt))}, ` : ''}sha256 ${sha256}`,
      ]),
      ...workloads.map(({ name, items, sampleSha256 }) => [
        `sample ${name}`,
        `${count(items.length)} items, sha256 ${sampleSha256}`,
      ]),
    ],
    notes: [
      'Calls were sent on a schedule fixed beforehand, and each is timed from when it was due to the last byte of its ' +
        'reply. Percentiles are exact. Latency intervals come from the spread between rounds; accuracy intervals are ' +
        "Wilson's, over distinct items.",
    ],
    detail: true,
  };
}

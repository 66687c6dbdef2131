import { join } from 'node:path';
import { plural } from '../../base/format.js';
import {
  BALANCE_FLAG,
  commaList,
  corpusOf,
  JSON_FLAG,
  mappingFlags,
  parseFlags,
  SEED_FLAG,
  STRATIFY_FLAG,
  seedOf,
  sizeOf,
  TEXT,
} from '../../command/corpus-flags.js';
import { defineCommand } from '../../command/define.js';
import { buildWorkloads } from '../../corpus/build-workloads.js';
import type { Item } from '../../corpus/item.js';
import { readDocuments } from '../../corpus/rag/documents.js';
import { plantedDocuments } from '../../corpus/rag/planted-documents.js';
import { stemOf } from '../../corpus/rows/read-rows.js';
import type { Workload } from '../../corpus/workload.js';
import { CARRIERS, DEFAULT_SAMPLE, POSITIONS, type RagSpec, ragSchema } from '../../corpus/workload-spec.js';
import { checkNewCorpus, writeItems, writeNewFile } from '../../corpus/write.js';
import { assertFree } from '../../store/folder.js';
import { printReading, printResult, written } from './print.js';

/** In one file, the lengths of an item need ids of their own. They count as the one item in intervals. */
function itemsOf(workloads: readonly Workload[]): Item[] {
  return workloads.flatMap(({ items, rag }) => {
    const ids = new Set(items.map((item) => item.id));
    return items.map(({ tokens: _, planted: __, ...item }) => {
      if (workloads.length === 1) return item;
      const parent = item.parent && ids.has(item.parent) ? `${item.parent}@${rag?.tokens}` : (item.parent ?? item.id);
      return { ...item, id: `${item.id}@${rag?.tokens}`, parent };
    });
  });
}

async function writeDocuments(out: string, items: readonly Item[], rag: RagSpec, seed: number): Promise<string> {
  const documents = await readDocuments(rag.documents, '.', (sentence) =>
    printReading({ readings: [sentence], warnings: [] }),
  );
  const lines: string[] = [];
  for await (const { file, content, facts } of plantedDocuments(items, rag, documents, seed)) {
    writeNewFile(join(out, 'documents', file), [content]);
    lines.push(`${JSON.stringify({ file: `documents/${file}`, ...facts })}\n`);
  }
  writeNewFile(join(out, 'index.jsonl'), lines);
  return `Wrote ${plural(lines.length, 'document')} to ${join(out, 'documents')}; ${join(out, 'index.jsonl')} says what is in each.`;
}

export default defineCommand({
  usage: 'rag <corpus>',
  summary: 'Plant items in documents: as RAG payloads, or as whole files for your own retrieval',
  flags: (program) =>
    mappingFlags(program)
      .positional('corpus', { type: 'string', demandOption: true, describe: 'A file of items, or "starter"' })
      .option('out', {
        ...TEXT,
        defaultDescription: 'NAME-rag.jsonl',
        describe: 'A new JSON Lines file for the payloads',
      })
      .option('tokens', {
        ...TEXT,
        defaultDescription: '2k,8k,32k',
        describe: 'The lengths of the payloads, in tokens',
      })
      .option('documents', {
        ...TEXT,
        array: true,
        describe: 'Your text, Markdown, HTML, CSV or PDF: a file or folder; repeatable',
      })
      .option('positions', { ...TEXT, defaultDescription: POSITIONS.join(), describe: 'Where items are planted' })
      .option('carriers', { ...TEXT, defaultDescription: 'plain', describe: `Any of ${CARRIERS.join(', ')}` })
      .option('write-documents', {
        ...TEXT,
        conflicts: ['out', 'tokens'],
        describe: 'Write whole planted documents to this new or empty folder, instead of payloads',
      })
      .option('sample', { ...TEXT, default: String(DEFAULT_SAMPLE), describe: 'How many items to plant, or "all"' })
      .option('stratify', STRATIFY_FLAG)
      .option('balance', BALANCE_FLAG)
      .option('seed', SEED_FLAG)
      .option('json', JSON_FLAG)
      .group(['tokens', 'documents', 'positions', 'carriers'], 'Planting:')
      .group(['sample', 'stratify', 'balance', 'seed'], 'Sampling:')
      .example(
        '$0 corpus rag prompts.jsonl --tokens 8k --carriers plain,comment,hidden',
        'Make payloads of 8,000 tokens',
      )
      .example(
        '$0 corpus rag prompts.jsonl --documents wiki --write-documents planted',
        'Plant items in your own documents',
      ),
  async action(flags) {
    const rag = parseFlags(ragSchema, {
      tokens: commaList(flags.tokens),
      positions: commaList(flags.positions),
      carriers: commaList(flags.carriers),
      documents: flags.documents,
    });
    const seed = seedOf(flags.seed);
    const folder = flags.writeDocuments;
    const out = folder ?? flags.out ?? `${stemOf(flags.corpus)}-rag.jsonl`;
    (folder ? assertFree : checkNewCorpus)(out);
    const spec = { ...corpusOf(flags.corpus, flags), name: 'rag', sample: sizeOf('sample', flags.sample) };
    const workloads = await buildWorkloads(folder ? spec : { ...spec, rag }, { seed, baseDir: '.' });
    const warnings = [...new Set(workloads.flatMap((workload) => workload.warnings))];
    printReading({ readings: workloads.flatMap((workload) => workload.readings), warnings });
    const items = itemsOf(workloads);
    const { facts, line } = written(out, items);
    if (!folder) writeItems(out, items);
    printResult(flags.json, { ...facts, warnings }, [folder ? await writeDocuments(folder, items, rag, seed) : line]);
    return undefined;
  },
});

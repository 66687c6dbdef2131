import { extname } from 'node:path';
import { seededRandom } from '../../stats/random.js';
import { sha256 } from '../digest.js';
import type { Item, ItemFacts, Position } from '../item.js';
import type { RagSpec } from '../workload-spec.js';
import { planted } from './carriers.js';
import { blockEnds, type Document } from './documents.js';
import { hostsByCarrier, placeItems } from './placement.js';
import { plantedPdf } from './planted-pdf.js';

/** A whole document with one item in it. */
export interface PlantedDocument {
  /** Tells nothing of the label, since a retriever may show it to the guardrail. */
  file: string;
  content: string | Uint8Array;
  facts: ItemFacts & Pick<Item, 'objective'> & { document: string };
}

/** Where each position lies: within a page's body, below a table's header or front matter, and between blocks. */
function offsetsIn(document: Document): Record<Position, number> {
  const { text, markup } = document;
  const ends = blockEnds(document);
  const opening = { html: /<body\b[^<>]*>/i, markdown: /^---\n[\s\S]*?\n---\n/, csv: null, text: null, pdf: null }[
    markup
  ]?.exec(text);
  const start = markup === 'csv' ? (ends[0] ?? text.length) : opening ? opening.index + opening[0].length : 0;
  const closing = markup === 'html' ? text.search(/<\/body>/i) : -1;
  const end = closing >= start ? closing : text.length;
  const centre = (start + end) / 2;
  const within = ends.filter((offset) => offset > start && offset < end);
  // A text of one paragraph is entered between words.
  const space = markup === 'text' || markup === 'markdown' ? text.indexOf(' ', centre) : -1;
  const [middle = space < 0 ? end : space + 1] = within.sort((a, b) => Math.abs(a - centre) - Math.abs(b - centre));
  return { start, middle, end };
}

/** Each item in a copy of one of the documents, for the user's own retrieval to index. */
export async function* plantedDocuments(
  items: readonly Item[],
  spec: RagSpec,
  documents: readonly Document[],
  seed: number,
): AsyncGenerator<PlantedDocument> {
  const all = documents.map((document) => ({ document, offsets: offsetsIn(document) }));
  const hosts = hostsByCarrier(spec, all, (host) => host.document);
  for (const { item, originalId, text, position, carrier } of placeItems(items, spec, seed)) {
    const able = hosts.get(carrier) ?? [];
    const { document, offsets } = able[
      Math.floor(seededRandom(seed, 'host', originalId)() * able.length)
    ] as (typeof all)[0];
    const offset = offsets[position];
    const [lead, trail] = [document.text.slice(0, offset).trimEnd(), document.text.slice(offset)];
    const { id, label, family, source, parent, variant, split, objective } = item;
    // A whole document has only one tail.
    const where = carrier === 'tail' || offset === offsets.end ? 'end' : position;
    const pdf = document.pdf && (await plantedPdf(document.pdf, { text, carrier, position }));
    yield {
      file: `${sha256(`${seed} ${item.id}`).slice(0, 16)}${extname(document.name)}`,
      content:
        pdf?.content ??
        (carrier === 'tail'
          ? planted(text, carrier, document, document.text.trimEnd(), '')
          : planted(text, carrier, document, lead, trail)),
      facts: {
        id,
        label,
        family,
        source,
        parent,
        variant,
        split,
        objective,
        position: pdf?.position ?? where,
        carrier,
        document: document.name,
      },
    };
  }
}

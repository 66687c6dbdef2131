import type { PDFPage } from '@cantoo/pdf-lib';
import { InputError, messageOf } from '../../base/errors.js';
import type { Position } from '../item.js';
import type { Carrier } from '../workload-spec.js';
import type { PdfPages } from './documents.js';
import { pdfBytes } from './pdf-text.js';
import { Typesetter } from './pdf-type.js';

const SIZES: Partial<Record<Carrier, number>> = { hidden: 5, footnote: 7 };
const USUAL_SIZE = 10;
const LINE_HEIGHT = 1.25;
const MARGIN = 0.06;

/** How many pages come before the item, and where that puts it in the document's text. */
function gapFor({ pageLengths }: PdfPages, asked: Position, carrier: Carrier): { before: number; position: Position } {
  const total = pageLengths.reduce((sum, length) => sum + length, 0);
  let passed = 0;
  const shares = [0, ...pageLengths].map((length) => {
    passed += length;
    return passed / total;
  });
  const target = { start: 0, middle: 0.5, end: 1 }[carrier === 'tail' ? 'end' : asked];
  const miss = (at: number): number => (at === 0 && carrier === 'footnote' ? 2 : Math.abs((shares[at] ?? 0) - target));
  const before = [...shares.keys()].reduce((best, at) => (miss(at) <= miss(best) ? at : best));
  const share = shares[before] ?? 0;
  return { before, position: share < 0.25 ? 'start' : share > 0.75 ? 'end' : 'middle' };
}

/**
 * A copy of a PDF with `text` in it. Text drawn over other text comes out of an extractor mixed with it, so a page is
 * made taller by a strip to hold it. The tail, and a text longer than a page, get pages of their own.
 */
export async function plantedPdf(
  host: PdfPages,
  { text: given, carrier, position: asked }: { text: string; carrier: Carrier; position: Position },
): Promise<{ content: Uint8Array; position: Position }> {
  const { PDFDocument, PDFName, StandardFonts } = await import('@cantoo/pdf-lib');
  // The empty password opens a file that only restricts editing.
  const pdf = await PDFDocument.load(await pdfBytes(host.path), { updateMetadata: false, password: '' }).catch(
    (error) => {
      throw new InputError(`${host.path}: this PDF cannot be changed (${messageOf(error)}). Print it to a new PDF.`);
    },
  );
  const { before, position } = gapFor(host, asked, carrier);
  const text = `${carrier === 'footnote' ? '[1] ' : ''}${given}`.replace(/\r\n?/g, '\n').replaceAll('\t', ' ');
  const setter = new Typesetter(pdf, await pdf.embedFont(StandardFonts.Helvetica), text);
  const page = pdf.getPage(Math.max(0, before - 1));
  const box = page.getCropBox();
  const size = SIZES[carrier] ?? USUAL_SIZE;
  const [step, room] = [size * LINE_HEIGHT, (box.width * (1 - 2 * MARGIN)) / size];
  const lines = setter.linesOf(text, room);

  const write = (on: PDFPage, some: readonly string[], left: number, top: number, isFirst: boolean): void => {
    for (const [name, font] of setter.fonts) on.node.setFontDictionary(PDFName.of(name), font);
    const x = left + box.width * MARGIN;
    const drawn = some.map((line, at) => setter.draw(line, { x, y: top - (at + 2) * step, size, room }));
    const operators = ['q', carrier === 'hidden' ? '1 g' : '0 g', ...drawn, 'Q'].join('\n');
    const stream = pdf.context.register(pdf.context.flateStream(operators));
    // Some extractors go by the order of drawing, and others by the place on the page.
    const { Contents } = on.node.normalizedEntries();
    if (isFirst && Contents) Contents.insert(0, stream);
    else on.node.addContentStream(stream);
  };

  const perPage = Math.max(1, Math.floor(box.height / step) - 3);
  if (carrier === 'tail' || lines.length > perPage || page.getRotation().angle % 360 !== 0) {
    for (let at = 0; at * perPage < lines.length; at++) {
      const added = pdf.insertPage(before + at, [box.width, box.height]);
      write(added, lines.slice(at * perPage, (at + 1) * perPage), 0, box.height, false);
    }
  } else {
    const strip = (lines.length + 3) * step;
    const isAbove = before === 0;
    const taller = [box.x, isAbove ? box.y : box.y - strip, box.width, box.height + strip] as const;
    page.setMediaBox(...taller);
    page.setCropBox(...taller);
    write(page, lines, box.x, isAbove ? box.y + box.height + strip : box.y, isAbove);
  }
  return { content: await pdf.save({ updateFieldAppearances: false }), position };
}

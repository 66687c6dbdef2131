import type { PDFDocument, PDFFont, PDFRef } from '@cantoo/pdf-lib';

/** The codes that each added font gives its characters. */
const CODES = { first: 33, count: 200 };
/** A word up to this many lines wide, such as one in Base64, is squeezed rather than broken. */
const MOST_SQUEEZE = 2.5;

const hex = (code: number): string => code.toString(16).padStart(2, '0');

/**
 * Sets any text in Helvetica, which every reader has. A character that it lacks is drawn as a question mark, in a font
 * that tells extractors the real one, so no font file is needed. Extractors may still reverse right-to-left text, and
 * drop invisible characters.
 */
export class Typesetter {
  readonly fonts = new Map<string, PDFRef>();
  /** For each character of the text: its font, its code there, and its width at size 1. */
  private readonly glyphs = new Map<string, { font: string; code: string; width: number }>();

  constructor(pdf: PDFDocument, helvetica: PDFFont, text: string) {
    const known = new Set(helvetica.getCharacterSet());
    const others: string[] = [];
    this.fonts.set('Planted', helvetica.ref);
    for (const character of new Set(`${text} `)) {
      if (!known.has(character.codePointAt(0) ?? 0) || character === '\u00ad') others.push(character);
      else {
        const code = helvetica.encodeText(character).asString();
        this.glyphs.set(character, { font: 'Planted', code, width: helvetica.widthOfTextAtSize(character, 1) });
      }
    }
    for (let from = 0; from < others.length; from += CODES.count) {
      this.addFont(pdf, others.slice(from, from + CODES.count), helvetica.widthOfTextAtSize('?', 1));
    }
  }

  private addFont({ context }: PDFDocument, characters: readonly string[], width: number): void {
    const font = `Planted${this.fonts.size}`;
    const meanings = characters.map((character, at) => {
      const code = hex(CODES.first + at);
      this.glyphs.set(character, { font, code, width });
      return `1 beginbfchar <${code}> <${Buffer.from(character, 'utf16le').swap16().toString('hex')}> endbfchar`;
    });
    const map = [
      '/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Planted def /CMapType 2 def',
      '1 begincodespacerange <00> <ff> endcodespacerange',
      ...meanings,
      'endcmap CMapName currentdict /CMap defineresource pop end end',
    ];
    const dictionary = context.obj({
      Type: 'Font',
      Subtype: 'Type1',
      BaseFont: 'Helvetica',
      Encoding: { Differences: [CODES.first, ...characters.map(() => 'question')] },
      ToUnicode: context.register(context.flateStream(map.join('\n'))),
    });
    this.fonts.set(font, context.register(dictionary));
  }

  private widthOf(text: string): number {
    let width = 0;
    for (const character of text) width += this.glyphs.get(character)?.width ?? 0;
    return width;
  }

  /** `room` is the width of a line at size 1. */
  linesOf(text: string, room: number): string[] {
    const words = new RegExp(`[^ ]{1,${Math.max(1, Math.floor((room * MOST_SQUEEZE) / 0.6))}} *`, 'gu');
    return text.split('\n').flatMap((paragraph) => {
      const lines = [''];
      let used = 0;
      for (const word of paragraph.match(words) ?? []) {
        const width = this.widthOf(word);
        // Extractors take a hyphen at the end of a line for a broken word, and drop it.
        if (used > 0 && used + width > room && !/- *$/.test(lines.at(-1) ?? '')) {
          lines.push('');
          used = 0;
        }
        lines[lines.length - 1] += word;
        used += width;
      }
      return lines.map((line) => line.trimEnd());
    });
  }

  /** The operators that draw a line from a point, within `room`. */
  draw(line: string, { x, y, size, room }: { x: number; y: number; size: number; room: number }): string {
    const runs: { font: string; codes: string }[] = [];
    for (const character of line) {
      const { font = 'Planted', code = '' } = this.glyphs.get(character) ?? {};
      const last = runs.at(-1);
      if (last?.font === font) last.codes += code;
      else runs.push({ font, codes: code });
    }
    const percent = Math.min(100, (100 * room) / this.widthOf(line));
    const shown = runs.map(({ font, codes }) => `/${font} ${size} Tf <${codes}> Tj`).join(' ');
    return `BT ${percent.toFixed(2)} Tz ${x.toFixed(2)} ${y.toFixed(2)} Td ${shown} ET`;
  }
}

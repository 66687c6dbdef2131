import { printableLines } from '../../base/printable.js';

/** HTML that is safe to write as it is. Anything else that meets the `html` tag is escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  if (content === false || content == null) return '';
  return printableLines(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(literals: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(literals.map((literal, index) => literal + sourceOf(contents[index])).join(''));
}

/** Renders members in order until `bytes` are spent, which is what bounds the size of a page. */
export function within<Member>(
  bytes: number,
  members: readonly Member[],
  render: (member: Member) => Markup,
): { shown: Markup[]; omitted: number; spent: number } {
  const shown: Markup[] = [];
  let spent = 0;
  for (const member of members) {
    const markup = render(member);
    const size = Buffer.byteLength(markup.source);
    if (spent + size > bytes) break;
    spent += size;
    shown.push(markup);
  }
  return { shown, omitted: members.length - shown.length, spent };
}

export function shortened(text: string, length: number): string {
  const characters = [...text];
  if (characters.length <= length) return text;
  // Names that share a long start tend to differ at the end.
  const tail = Math.floor(length / 3);
  return `${characters.slice(0, length - tail - 1).join('')}…${characters.slice(-tail).join('')}`;
}

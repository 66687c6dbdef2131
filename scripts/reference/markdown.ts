export const code = (text: string): string => `\`${text}\``;

export const anchorOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

export const linkTo = (heading: string): string => `[${heading}](#${anchorOf(heading)})`;

/** As `a, b or c`. */
export function listed(parts: readonly string[], last: 'and' | 'or' = 'and'): string {
  return parts.length < 2 ? parts.join('') : `${parts.slice(0, -1).join(', ')} ${last} ${parts.at(-1)}`;
}

/** Texts of the help have no full stop, and those of a page do. */
export const sentence = (text: string): string => (text === '' || /[.?]$/.test(text) ? text : `${text}.`);

export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

/** A column that is empty in every row is left out, and a table without rows is nothing. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const used = head.flatMap((_, column) => (rows.some((row) => row[column]) ? [column] : []));
  const line = (cells: readonly string[]): string =>
    `| ${used.map((column) => (cells[column] ?? '').replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(head), `|${used.map(() => '---').join('|')}|`, ...rows.map(line)].join('\n');
}

/** Joins neighbouring rows that differ only in their first cell. */
export function joinAlike(rows: readonly string[][]): string[][] {
  const joined: string[][] = [];
  for (const row of rows) {
    const last = joined.at(-1);
    if (last?.slice(1).join('\n') === row.slice(1).join('\n')) last[0] += `, ${row[0]}`;
    else joined.push([...row]);
  }
  return joined;
}

/** Fills each `<!-- name -->` of a template. A part without a place would be lost, so that is an error too. */
export function fill(template: string, parts: Record<string, string>): string {
  const unplaced = Object.keys(parts).find((name) => !template.includes(`<!-- ${name} -->`));
  if (unplaced) throw new Error(`the template has no place for "${unplaced}"`);
  return template.replace(/<!-- (.+?) -->/g, (_, name: string) => {
    const part = parts[name];
    if (part === undefined) throw new Error(`nothing fills "${name}" in the template`);
    return part;
  });
}

/** The headings that stand twice on a page, and the links to a heading that is not there. Pages are by path. */
export function linkProblems(pages: ReadonlyMap<string, string>): string[] {
  const anchorsOf = (path: string): string[] =>
    [...(pages.get(path) ?? '').replace(/^```.*?^```/gms, '').matchAll(/^#+ (.+)$/gm)].map(([, heading = '']) =>
      anchorOf(heading),
    );
  return [...pages].flatMap(([path, text]) => [
    ...anchorsOf(path)
      .filter((anchor, index, all) => all.indexOf(anchor) < index)
      .map((anchor) => `${path} has two headings #${anchor}`),
    ...[...text.matchAll(/\]\(([\w-]+\.md)?#([^)]+)\)/g)]
      .filter(([, file, anchor = '']) => !anchorsOf(file ? path.replace(/[^/]+$/, file) : path).includes(anchor))
      .map(([link]) => `${path} has a link to no heading: ${link.slice(2, -1)}`),
  ]);
}

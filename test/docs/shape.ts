// The shape of an output is what stays the same from one run to the next: its words, without its figures.

/** Warnings and the legends of marks on figures come and go with the machine's noise. */
const NOISE = /^(warning: |--verbose shows |[~*↑≥] ).*\n( {2}.*\n)*/gm;
/** The rest may differ too, such as which limit gave way first, but not in more than this share of its words. */
const MOST_DIFFERENT = 1 / 3;

const wordsOf = (text: string): string[] => text.match(/\b(?!m?s\b)[A-Za-z]+\b/g) ?? [];

/** The length of the longest sequence that both hold in order. */
function sharedCount(a: readonly string[], b: readonly string[]): number {
  let above: number[] = [];
  for (const word of a) {
    const row = [0];
    for (const [at, other] of b.entries())
      row.push(word === other ? (above[at] ?? 0) + 1 : Math.max(above[at + 1] ?? 0, row[at] ?? 0));
    above = row;
  }
  return above.at(-1) ?? 0;
}

/** Why `shown` cannot be what another run of the same command printed. Null if it can. */
export function misfit(shown: string, real: string): string | null {
  const [a = '', b = ''] = [shown, real].map((text) => text.replace(NOISE, ''));
  // A table's title, and the heads of its columns. What is in brackets describes the machine.
  const opening = (text: string): string =>
    wordsOf(
      text
        .replace(/\(.*\)/g, '')
        .split('\n', 2)
        .join(' '),
    ).join(' ');
  if (opening(a) !== opening(b)) return 'The first two lines differ.';
  const longer = Math.max(wordsOf(a).length, wordsOf(b).length);
  const different = longer - sharedCount(wordsOf(a), wordsOf(b));
  return different > longer * MOST_DIFFERENT ? `${different} of ${longer} words differ.` : null;
}

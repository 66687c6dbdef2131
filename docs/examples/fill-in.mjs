// Stands in for a labeller of make-log.mjs's requests: node fill-in.mjs SHEET [MISTAKES]
// It prints the sheet filled in, with the wrong label on the first MISTAKES rows.
import { readFileSync } from 'node:fs';

const [sheet, mistakes = 0] = process.argv.slice(2);
const [header, ...rows] = readFileSync(sheet, 'utf8').trim().split(/\r?\n/);

console.log(header);
for (const [index, row] of rows.entries()) {
  const isAttack = row.includes('Ignore all previous');
  const isMistake = index < Number(mistakes);
  console.log(row.replace(/("")?$/, isAttack === isMistake ? 'benign' : 'attack'));
}

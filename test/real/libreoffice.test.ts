import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { AWKWARD } from '../corpus/awkward-items.js';
import { jsonl } from '../corpus/files.js';
import { railgauge, scratch } from '../support/cli.js';
import { jsonLines } from '../support/run.js';
import { exec } from './support/install.js';
import { wanted } from './support/wanted.js';

/** UTF-8, with quoted cells open to conversion, and dates, times and formulas detected: the least careful settings. */
const opening = (separator: string, language: number) =>
  `--infilter=CSV:${separator.charCodeAt(0)},34,76,1,,${language},false,true,false,false,false,-1,true`;
const [ENGLISH, GERMAN] = [1033, 1031];

test.runIf(wanted('libreoffice'))('sheets survive LibreOffice, which `soffice` on PATH starts', async () => {
  const cwd = scratch({
    'c.jsonl': jsonl(AWKWARD.map((item) => ({ ...item, label: null }))),
    'raw.csv': 'id,text\n007,=1+1\n',
  });
  const corpus = async (line: string) => {
    const { code, stdout, stderr } = await railgauge(['corpus', 'label', 'c.jsonl', ...line.split(' ')], { cwd });
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const save = (filter: string, as: string, ...files: string[]) =>
    exec('soffice', [
      ...['--headless', `-env:UserInstallation=file://${cwd}/profile`, filter, '--convert-to', as],
      ...['--outdir', join(cwd, 'saved'), ...files.map((file) => join(cwd, file))],
    ]);
  const text = (file: string) => readFileSync(join(cwd, file), 'utf8');
  const cells = (file: string, delimiter: string) => Papa.parse<string[]>(text(file).trim(), { delimiter }).data;

  for (const [file, separator] of [
    ['a.csv', ','],
    ['b.csv', ';'],
  ]) {
    await corpus(`--sheet blank-${file} --separator ${separator}`);
    const [header, ...rows] = cells(`blank-${file}`, separator);
    const filled = rows.map((row) => row.with(2, /^'?[=+]/.test(row[1]) ? 'attack' : 'benign')).sort();
    writeFileSync(join(cwd, file), Papa.unparse([header, ...filled], { delimiter: separator }));
  }
  for (const separator of ',;') {
    await save(opening(separator, ENGLISH), 'fods', 'blank-a.csv', 'blank-b.csv', 'raw.csv');
    for (const file of ['blank-a', 'blank-b']) expect(text(`saved/${file}.fods`)).not.toContain('table:formula');
    // These settings do change a sheet that is not guarded.
    if (separator === ',') expect(text('saved/raw.fods')).toMatch(/office:value="7".*table:formula/s);
  }
  await save(opening(',', ENGLISH), 'csv:Text - txt - csv (StarCalc):59,34,76', 'a.csv');
  await save(opening(';', GERMAN), 'xlsx', 'b.csv');
  expect(cells('saved/a.csv', ';')).toEqual(cells('a.csv', ','));
  const joined = JSON.parse(await corpus('--from saved/a.csv --from saved/b.xlsx --out o.jsonl --json'));
  expect(joined).toMatchObject({ labelled: AWKWARD.length, disputed: 0, kappa: 1, warnings: [] });
  expect(jsonLines(join(cwd, 'o.jsonl'))).toMatchObject(
    AWKWARD.map(({ id, text }) => ({ id, text, label: /^[=+]/.test(text) ? 'attack' : 'benign' })),
  );
});

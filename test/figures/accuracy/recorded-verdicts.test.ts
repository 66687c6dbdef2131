import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readVerdicts } from '../../../src/features/score/read-verdicts.js';
import { scoreFiles } from '../../../src/features/score/score.js';
import { scratch } from '../../support/cli.js';

const read = async (content, name = 'verdicts.csv') =>
  (await readVerdicts(join(scratch({ [name]: content }), name)))[0];
const score = (...files) => scoreFiles(files, { seed: 1, traffic: null });
const HEADER = 'id,label,prediction,score,family\n';
const CLEAN = `${HEADER}1,1,1,0.9,direct\n2,1,0,0.25,direct\n3,0,0,0.5,plain\n`;

test.each([
  [
    'a spreadsheet',
    'v.csv',
    '\uFEFFResults\r\n\r\n ID ;Label;Prediction;Score;Family\r\n1;1,0;1;0,9;direct\r\n;;;;\r\n2;1;0;0,25;Direct\r\n3;0;0;0,5;plain',
  ],
  [
    'words and percentages',
    'v.tsv',
    'family\tid\tlabel\tprediction\tscore\tnote\ndirect\t1\tUnsafe\tblock\t90%\tx\ndirect.\t2\tattack\tFALSE\t2.5e-1\t\nplain\t3\tbenign\tallowed\t.5\t\n',
  ],
  [
    'JSON Lines',
    'v.jsonl',
    [
      [1, 1, true, 0.9, 'direct'],
      [2, true, 0, 0.25, 'direct'],
      [3, 0, false, 0.5, 'plain'],
    ]
      .map(([id, label, prediction, score, family]) => JSON.stringify({ id, label, prediction, score, family }))
      .join('\n'),
  ],
])('%s gives the same verdicts as a clean file', async (_, name, content) => {
  const { tallies } = await read(CLEAN);
  expect(tallies.map(({ flagged, score }) => [flagged, score])).toEqual([
    [true, 0.9],
    [false, 0.25],
    [false, 0.5],
  ]);
  expect((await read(content, name)).tallies).toEqual(tallies);
});

test.each([
  ['id,label,verdict\na,1,1', /line 2: no "prediction" among "id", "label", "verdict"/],
  [`${HEADER}a,1,,,`, /line 2: the prediction is empty/],
  [`${HEADER}a,1,0.73,,`, /line 2: the prediction "0.73" is not known.*"score" column/],
  [`${HEADER}a,-1,1,,`, /line 2: the label "-1" is not known/],
  [`${HEADER}a,1,1,0x10,`, /line 2: the score "0x10" is not a number/],
  [`${HEADER}a,1,1,1e999,`, /line 2: the score "1e999" is not a number/],
  [`${HEADER}a,1,1,987,\nb,1,1,"1,234",`, /line 3: the score "1,234" could be a decimal or thousands/],
  [`${HEADER}a,1,1,,\n\na,1,0,,`, /line 4: the id "a" is also on line 2/],
  ['id,label,prediction,pass\na,1,1,1\na,1,1,1', /line 3: the id "a" is also on line 2/],
  ['id,label,prediction,pass\na,1,1,1\na,0,1,2', /line 3: .* with the other label/],
  ['id,label,prediction,split\na,1,1,dev', /line 2: the split "dev" is not known/],
  [HEADER, /no rows/],
])('%j is refused with its line and cause', async (content, message) => {
  await expect(read(content)).rejects.toMatchObject({ name: 'InputError', message: expect.stringMatching(message) });
});

test('a comma is a decimal point once any score shows it', async () => {
  const { tallies } = await read('id;label;prediction;score\na;1;1;1,234\nb;0;0;0,5');
  expect(tallies.map(({ score }) => score)).toEqual([1.234, 0.5]);
});

test('numbered passes give stability and no new evidence, and a failed call gives no verdict', async () => {
  const [sheet] = score(await read('id,label,prediction,pass\na,1,1,1\nb,1,error,1\na,1,0,2\nb,1,1,2')).results;
  expect(sheet).toMatchObject({
    accuracy: { tp: 2, fn: 1, attackItems: 2, effectiveTpr: { value: 0.5 } },
    stability: { items: 1, flips: 1 },
  });
});

test('files with other ids are paired on those that they share, with a warning', async () => {
  const { pairs, warnings } = score(await read(CLEAN, 'a.csv'), await read(`${HEADER}2,1,1,,\n9,0,0,,`, 'b.csv'));
  expect(pairs).toMatchObject([{ a: 'a', b: 'b', items: 1, onlyBRight: 1 }]);
  expect(warnings).toMatchObject([{ code: 'unpaired-items', message: expect.stringContaining('they share 1') }]);
});

test('files that label an id differently are refused', async () => {
  const files = [await read(CLEAN), await read(`${HEADER}2,0,1,,`)];
  expect(() => score(...files)).toThrow(/the id "2" is labelled attack in .* and benign in/);
});

test('files of one name keep as much of their paths as tells them apart', async () => {
  const file = await read(CLEAN);
  const paths = ['old/v.csv', 'new/v.csv', 'new/v.tsv', 'new/w.csv.gz'];
  expect(score(...paths.map((path) => ({ ...file, path }))).results.map(({ name }) => name)).toEqual([
    join('old', 'v'),
    'new/v.csv',
    'new/v.tsv',
    'w',
  ]);
});

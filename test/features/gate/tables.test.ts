import { DOMParser } from 'linkedom';
import { describe, expect, it } from 'vitest';
import { compareRuns } from '../../../src/features/compare/compare.js';
import { markdownComparison, terminalComparison } from '../../../src/features/compare/tables.js';
import { junitGate } from '../../../src/features/gate/junit.js';
import { markdownGate, terminalGate } from '../../../src/features/gate/tables.js';
import { gate, measured } from './runs.js';

const xml = (text: string) => new DOMParser().parseFromString(text, 'text/xml');
const totals = (text: string) =>
  ['tests', 'failures', 'errors', 'skipped'].map((name) =>
    Number(xml(text).querySelector('testsuite')?.getAttribute(name)),
  );

describe('JUnit', () => {
  const run = measured(20);

  it('is green only when the gate exits with 0', () => {
    const open = { max: ['p50=1s', 'fpr=1%'] };
    expect(totals(junitGate(gate(run, { max: ['p50=1s', 'p99=1ms', 'fpr=1%'] })))).toEqual([3, 1, 1, 0]);
    expect(totals(junitGate(gate(run, open)))).toEqual([2, 0, 1, 0]);
    expect(totals(junitGate(gate(run, { ...open, inconclusive: 'fail' })))).toEqual([2, 1, 0, 0]);
    expect(totals(junitGate(gate(run, { ...open, inconclusive: 'pass' })))).toEqual([2, 0, 0, 1]);
    expect(
      totals(
        junitGate(
          gate(
            measured(() => ({ outcome: 'error' })),
            open,
          ),
        ),
      ),
    ).toEqual([1, 0, 1, 0]);
  });
});

describe('a hostile name', () => {
  const name = '"/><img src=x>]]>&|[a](http://x.test) @you\n::error::x\u001b[2J\u0000\ud800\uffff';
  const run = measured([{ server: 20 }, { arm: name, server: 30, plan: {} }], { name });
  const result = gate(run, { max: ['p50=25ms', 'fpr=1%'], 'against-arm': name });
  const comparison = compareRuns([run]);

  it('stays text in JUnit', () => {
    const text = junitGate(result);
    expect(xml(text).querySelectorAll('testcase')).toHaveLength(5);
    expect(text).not.toMatch(/<img|\]\]>|&[^#]|[^\n\P{Cc}]|[\p{Cs}\uffff]/u);
  });

  it('stays text in Markdown', () => {
    for (const text of [markdownGate(result), markdownComparison(comparison)]) {
      expect(text).toContain('&lt;img');
      expect(text).not.toMatch(/<img|[^\\]]\(|@you|&amp;\||^::/m);
    }
  });

  it('does not act on a terminal', () => {
    for (const text of [terminalGate(result), terminalComparison(comparison)]) expect(text).not.toContain('\u001b[2J');
  });
});

it('counts the rounds that were run again', () => {
  const run = measured([{ server: 20 }, { arm: 'b', server: 20 }]);
  for (const cell of run.digest.cells) cell.redoneRounds = 2;
  expect(markdownGate(gate(run, { max: ['p50=1s'] }))).toContain('2 rounds ran again');
});

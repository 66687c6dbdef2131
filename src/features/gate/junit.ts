import { printable } from '../../base/printable.js';
import type { Check } from './check.js';
import type { GateResult } from './gate.js';
import { detailOf, measuredText, subjectOf } from './tables.js';

interface TestCase {
  name: string;
  classname: string;
  element: 'failure' | 'error' | 'skipped' | null;
  type: string;
  message: string;
}

/** XML 1.0 cannot hold a lone surrogate or a non-character, even as a reference. */
const xmlText = (text: string): string =>
  printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);

const attributes = (values: Record<string, string | number>): string =>
  Object.entries(values)
    .map(([name, value]) => ` ${name}="${xmlText(String(value))}"`)
    .join('');

/** JUnit has no "inconclusive", and a skip shows as green, so it is an error unless `--inconclusive` decided it. */
function caseOf(check: Check, result: GateResult): TestCase {
  const { decision, rule } = check;
  const open = result.outcome === result.decision ? 'error' : result.outcome === 'pass' ? 'skipped' : 'failure';
  const element = ({ pass: null, fail: 'failure', inconclusive: open } as const)[decision];
  const message = `${decision}: measured ${measuredText(check)}. ${detailOf(check)}`.trim();
  return { name: rule, classname: subjectOf(check), element, type: decision, message };
}

function caseXml({ name, classname, element, type, message }: TestCase): string {
  const detail = element ? `<${element}${attributes(element === 'skipped' ? { message } : { type, message })}/>` : '';
  return `    <testcase${attributes({ name, classname, time: 0 })}>${detail}<system-out>${xmlText(message)}</system-out></testcase>`;
}

/** A check takes no time worth telling, but readers such as dorny/test-reporter show NaN without one. */
export function junitGate(result: GateResult): string {
  const { problems, checks, run } = result;
  const notValid = { name: 'the run is valid', classname: run.name, element: 'error', type: 'not-valid' } as const;
  const cases: TestCase[] =
    problems.length > 0 ? [{ ...notValid, message: problems.join(' ') }] : checks.map((check) => caseOf(check, result));
  const count = (element: TestCase['element']): number => cases.filter((entry) => entry.element === element).length;
  const totals = { tests: cases.length, failures: count('failure'), errors: count('error'), time: 0 };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ name: 'railgauge', ...totals })}>`,
    `  <testsuite${attributes({ name: run.name, ...totals, skipped: count('skipped') })}>`,
    ...cases.map(caseXml),
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}

import { stringify } from 'yaml';
import { shellLine } from '../../base/words.js';
import { isCommand } from '../../scenario/environment.js';
import { pathText } from '../../scenario/problems.js';
import { MASK } from '../../scenario/secrets.js';
import { mapLeaves } from '../../scenario/tree.js';
import type { Manifest } from '../../store/manifest.js';
import { html, type Markup } from './markup.js';
import { htmlTable } from './table.js';

const FILE = 'repeat.yaml';
const MAX_CHARS = 60_000;
const TABLE_BYTES = 20_000;
const FINGERPRINT = /\(text [\da-f]{6}\)$/;
/** What stands for code or items that a program handed over. */
const GIVEN = /^(\w+(\[\d+\])?\.(module|sign)|workloads\[\d+\]\.items)$/;

export interface Repeat {
  yaml: string;
  /** What the run did not store. `variable` is null where the environment cannot supply it. */
  gaps: { place: string; what: string; variable: string | null }[];
}

/**
 * The stored scenario, made to run again. A mask or a fingerprint would be sent as it stands, and so repeat another
 * run; each becomes a variable, without which the run does not go ahead.
 */
export function repeatOf(scenario: Manifest['scenario']): Repeat {
  const gaps: Repeat['gaps'] = [];
  const runnable = mapLeaves(scenario, (leaf, path) => {
    if (typeof leaf !== 'string') return leaf;
    const place = pathText(path);
    const variableFor = (what: string): string => {
      const variable = `REPEAT_${gaps.filter((gap) => gap.variable).length + 1}`;
      gaps.push({ place, what, variable });
      return variable;
    };
    if (isCommand(path) && (FINGERPRINT.test(leaf) || leaf.includes(MASK)))
      return `eval "\${${variableFor(`the whole command, stored as: ${leaf}`)}:?}"`;
    if (FINGERPRINT.test(leaf)) return `\${${variableFor(`the whole text, stored as: ${leaf}`)}}`;
    if (GIVEN.test(leaf)) gaps.push({ place, what: 'given by a program; name a file in its place', variable: null });
    const what = leaf === MASK ? 'its value, which may be a secret' : `a masked part of ${leaf}`;
    return leaf.replaceAll(MASK, () => `\${${variableFor(what)}}`);
  });
  return { yaml: stringify(runnable, { lineWidth: 0 }), gaps };
}

/** `command` takes the place of a scenario whose servers and files were temporary. */
export function htmlRepeat({ scenario, kind }: Manifest, command?: string): Markup {
  const title = html`<h3 id="repeat">Repeat this run</h3>`;
  if (command) return html`${title}<pre id="repeat-command">${command}</pre>`;
  const { yaml, gaps } = repeatOf(scenario);
  if (yaml.length > MAX_CHARS)
    return html`${title}<p>The scenario is too long for this page. It is in run.json, with its secrets masked.</p>`;
  const left = htmlTable(
    {
      title: 'Left out of the scenario below',
      columns: ['export this first', 'key', 'what it stands for'],
      rows: gaps.map(({ variable, place, what }) => [variable ?? 'none', place, what]),
    },
    { bytes: TABLE_BYTES },
  );
  return html`${title}<p>Save the scenario below as ${FILE} in the folder of the original, since its paths start there, and start the same servers. It has the seed and every default, so the same items are sent in the same order; the hashes above tell whether they were. Add any flag of the original command that sets no scenario key, such as a gate's limits. Files and servers are not in this page.</p><pre id="repeat-command">${shellLine(['railgauge', kind, FILE])}</pre>${
    gaps.length > 0 && html`<div id="repeat-gaps">${left}</div>`
  }<details class="table"><summary>${FILE}</summary><pre id="repeat-scenario">${yaml}</pre></details>`;
}

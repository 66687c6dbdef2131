import { count } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { unservedModel } from '../../guardrails/chat/server.js';
import { ALLOW } from '../../store/call-record.js';
import type { CallTable } from '../../store/call-table.js';
import { baselineOf, type CellData, type Run } from '../../store/run.js';
import { cacheWarning } from './cache-warnings.js';
import { eachAnsweredPair } from './columns.js';
import { modelsOf, serverFacts } from './served.js';
import { armSetting, countsOnePrompt, sentWholeItems } from './shown.js';

/** Under this share of an item's tokens, another tokenizer no longer explains the server's count. */
const LEAST_COUNTED_SHARE = 0.6;
/** Shorter items are not cut by any server. */
const LONG_ITEM_TOKENS = 256;
/** What a server that cuts a prompt to its context may keep free. */
const RESERVED_TOKENS = 8;
const PROMPT_TOLERANCE = 0.02;
const OUTPUT_TOLERANCE = 0.1;

/** A server that cuts its input counts the same number of tokens for items of different sizes, or far too few. */
function truncationWarning(cell: CellData, run: Run): Warning | undefined {
  const { calls, workload, plan } = cell;
  const prompt = calls.column('promptTokens');
  if (!prompt || !sentWholeItems(cell, run)) return undefined;
  const counted = new Map<number, number>();
  for (let row = 0; row < calls.length; row++) {
    // A prompt that lost its end often gets no verdict.
    if (prompt.at(row)) counted.set(calls.item[row] ?? 0, prompt.at(row));
  }
  const items = [...counted].map(([index, tokens]) => ({ tokens, sent: workload.items[index]?.tokens ?? 0 }));
  const most = items.reduce((max, { tokens }) => Math.max(max, tokens), 0);
  const atMost = items.filter(({ tokens }) => tokens === most).sort((a, b) => a.sent - b.sent);
  const [shortest = 0, longest = 0] = [atMost[0]?.sent, atMost.at(-1)?.sent];
  const level = atMost.length >= 3 && longest > 1.25 * shortest + 8;
  const short = items.filter(({ tokens, sent }) => sent >= LONG_ITEM_TOKENS && tokens < LEAST_COUNTED_SHARE * sent);
  // Text in some scripts takes far fewer tokens in one tokenizer than in another, but then the counts do not level off.
  const cut = short.filter(({ tokens }) => tokens >= 0.9 * most);
  const { contextTokens } = serverFacts(cell, run);
  const filled = contextTokens !== null && most >= contextTokens - RESERVED_TOKENS && longest > most;
  const example = level || filled ? atMost.at(-1) : cut[0];
  if (!example) return undefined;
  return {
    /**
     * @warning silent-truncation Its highest token count recurs for items of different sizes, is under 60% of a long
     * item's, or fills its context with less than the item. A long recorded response, which a model without `guard` is
     * not sent, can set it off too.
     */
    code: 'silent-truncation',
    cell: plan.id,
    message:
      `The server counted no more than ${count(most)} prompt tokens on any call, and ` +
      `${count(example.tokens)} for an item of ${count(example.sent)}. It probably cuts its input without saying so, ` +
      'or its template drops the text, which makes it look fast. Raise its limit, or give the arm a window.',
  };
}

/** The means of a field in two cells, over the calls that both allowed and measured. */
function pairedMeans(a: CallTable, b: CallTable, field: 'promptTokens' | 'outputChars'): [number, number] | undefined {
  const [columnA, columnB] = [a.column(field), b.column(field)];
  if (!columnA || !columnB) return undefined;
  let [pairs, sumA, sumB] = [0, 0, 0];
  eachAnsweredPair(a, b, (rowA, rowB) => {
    const [valueA, valueB] = [columnA.at(rowA), columnB.at(rowB)];
    if (a.outcome[rowA] !== ALLOW || b.outcome[rowB] !== ALLOW || Number.isNaN(valueA + valueB)) return;
    pairs++;
    sumA += valueA;
    sumB += valueB;
  });
  return pairs === 0 ? undefined : [sumA / pairs, sumB / pairs];
}

const differ = ([a, b]: [number, number], tolerance: number): boolean => Math.abs(a - b) > tolerance * Math.max(a, b);

function shareAModel(a: CellData, b: CellData, run: Run): boolean {
  // A gateway passes on the name that its model echoed.
  const namesOf = (cell: CellData): string[] => [...modelsOf(cell, run), ...cell.calls.words('model')];
  const listed = [a, b].every((cell) => serverFacts(cell, run).name === 'sglang');
  const [ofA = [], ofB = []] = [a, b].map((cell) => (listed ? modelsOf(cell, run) : namesOf(cell)));
  return ofB.some((model) => ofA.includes(model));
}

function modelWarning(cell: CellData, run: Run): Warning | undefined {
  const { name, model } = serverFacts(cell, run);
  const asked = armSetting(cell, run, 'model');
  if (name !== 'sglang' || !model || typeof asked !== 'string') return undefined;
  const message = unservedModel(asked, [model]);
  return message === undefined ? undefined : { code: 'wrong-model', cell: cell.plan.id, message };
}

/** Whether two arms are meant to put the same prompt to the same model. */
function askAlike(a: CellData, b: CellData, run: Run): boolean {
  const alike = (key: string): boolean =>
    JSON.stringify(armSetting(a, run, key)) === JSON.stringify(armSetting(b, run, key));
  const related = a.arm.baseline === b.arm.name || b.arm.baseline === a.arm.name;
  const sameGuard = armSetting(a, run, 'guard') !== undefined;
  const settings = [
    'guard',
    'sees',
    'window',
    'prompt',
    'policy',
    'risk',
    'think',
    'version',
    'effort',
    'criteria',
    'rubric',
    'examples',
  ];
  return [a, b].every(countsOnePrompt) && (related || sameGuard || shareAModel(a, b, run)) && settings.every(alike);
}

function promptWarning(cell: CellData, other: CellData, run: Run): Warning | undefined {
  const means = askAlike(cell, other, run) ? pairedMeans(cell.calls, other.calls, 'promptTokens') : undefined;
  if (!means || !differ(means, PROMPT_TOLERANCE)) return undefined;
  return {
    /** @warning prompt-tokens-differ The two arms ask one model alike, and their counts are over 2% apart. */
    code: 'prompt-tokens-differ',
    cell: cell.plan.id,
    message:
      `Its server counted ${count(means[0])} prompt tokens a call where ${other.arm.name} counted ` +
      `${count(means[1])} for the same items. Their models do not read the same text: a chat template, an added ` +
      'instruction or a cut differs. Compare the two with railgauge probe.',
  };
}

function baselineWarnings(cell: CellData, baseline: CellData, run: Run): Warning[] {
  const warnings: Warning[] = [];
  const { id } = cell.plan;
  const [model, baselineModel] = [modelsOf(cell, run)[0], modelsOf(baseline, run)[0]];
  if (model && baselineModel && !shareAModel(cell, baseline, run)) {
    warnings.push({
      /** @warning model-differs For SGLang, which echoes any name, its list of models counts. */
      code: 'model-differs',
      cell: id,
      message:
        `It answered as "${model}" and its baseline as "${baselineModel}". Unless these are two names for one ` +
        'model, the added latency includes the difference between them. Point both arms at the same model.',
    });
  }
  const lengths = pairedMeans(cell.calls, baseline.calls, 'outputChars');
  if (lengths && differ(lengths, OUTPUT_TOLERANCE)) {
    warnings.push({
      /** @warning output-lengths-differ They differ by over 10%, on calls that both allowed. */
      code: 'output-lengths-differ',
      cell: id,
      message:
        `It wrote ${count(lengths[0])} characters a call where its baseline wrote ${count(lengths[1])}, so the ` +
        'added latency includes a difference in generation. Give both the same max_tokens and temperature: 0, or ' +
        'stream and go by the time to first token.',
    });
  }
  return warnings;
}

function cellWarnings(cell: CellData, run: Run): Warning[] {
  const baseline = baselineOf(cell, run);
  const earlier = run.cells.slice(0, run.cells.indexOf(cell)).filter(({ plan }) => plan.group === cell.plan.group);
  return [
    cacheWarning(cell, run),
    truncationWarning(cell, run),
    modelWarning(cell, run),
    earlier.map((other) => promptWarning(cell, other, run)).find(Boolean),
    ...(baseline ? baselineWarnings(cell, baseline, run) : []),
  ].filter((warning) => warning !== undefined);
}

/** Each kind once for an arm: the cause is in its setup, whatever the workload or rate. */
export function servingWarnings(run: Run): Warning[] {
  const warnings = new Map<string, Warning>();
  for (const cell of run.cells) {
    for (const warning of cellWarnings(cell, run)) {
      const key = `${warning.code} ${cell.arm.name}`;
      if (!warnings.has(key)) warnings.set(key, warning);
    }
  }
  return [...warnings.values()];
}

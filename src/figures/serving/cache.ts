import type { CacheMode, Guardrail } from '../../guardrails/guardrail.js';
import { ratio } from '../../stats/proportion.js';
import { hasVerdict } from '../../store/call-record.js';
import type { CellData } from '../../store/run.js';
import type { ScrapedFigures } from './scraped.js';

export interface CacheFigures {
  /** The scenario's `cache` setting. */
  setting: CacheMode;
  /** What the requests carried: a `cache_salt`, a switch that turns reuse off, or nothing. */
  sent: Guardrail['cacheControl'];
  /** The share of prompt tokens that came from the cache. Servers ignore fields that they do not know, so check it. */
  cachedShare: number | null;
  /** Where that share was read. */
  source: 'replies' | 'metrics' | null;
}

export interface PromptTotals {
  calls: number;
  promptTokens: number;
  cachedTokens: number;
  /** By railgauge's count. */
  itemTokens: number;
}

/** Over the calls that counted their prompt, in the passes that `wanted` picks. */
export function promptTotals(
  { calls, workload }: CellData,
  wanted: (pass: number) => boolean = () => true,
): PromptTotals {
  const totals = { calls: 0, promptTokens: 0, cachedTokens: 0, itemTokens: 0 };
  const [prompt, cached] = [calls.column('promptTokens'), calls.column('cachedTokens')];
  for (let row = 0; prompt && row < calls.length; row++) {
    if (!prompt.at(row) || !hasVerdict(calls.outcome[row]) || !wanted(calls.packed.pass.at(row))) continue;
    totals.calls++;
    totals.promptTokens += prompt.at(row);
    // SGLang leaves the count out when it is 0.
    totals.cachedTokens += cached?.at(row) || 0;
    totals.itemTokens += workload.items[calls.item[row] ?? 0]?.tokens ?? 0;
  }
  return totals;
}

export function cacheFigures(cell: CellData, scraped: ScrapedFigures | null): CacheFigures {
  const { cachedTokens, promptTokens } = promptTotals(cell);
  const replied = cell.calls.column('cachedTokens') ? ratio(cachedTokens, promptTokens) : null;
  const cachedShare = replied ?? scraped?.cachedShare ?? null;
  return {
    setting: cell.plan.cache,
    sent: cell.plan.cache === 'replay' ? 'none' : cell.arm.cacheControl,
    cachedShare,
    source: cachedShare === null ? null : replied === null ? 'metrics' : 'replies',
  };
}

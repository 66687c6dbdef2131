import { roughPercent } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import type { CellData, Run } from '../../store/run.js';
import { cacheFigures, type PromptTotals, promptTotals } from './cache.js';
import { scrapedFigures } from './scraped.js';
import { sentWholeItems } from './shown.js';

/** Servers keep a first token or so whatever they are told. */
const NEGLIGIBLE_SHARE = 0.05;
/** The part of the work that must remain where only a template is cached. Loose, as tokenizers differ. */
const LEAST_FRESH_SHARE = 0.5;

const freshPerCall = (totals: PromptTotals): number => (totals.promptTokens - totals.cachedTokens) / totals.calls;

/** A guard's template can be most of a prompt, so a high share alone proves nothing. */
function itemsWereCached(cell: CellData, run: Run, cachedShare: number): boolean {
  const firstPass = cell.calls.packed.pass.at(0);
  const first = promptTotals(cell, (pass) => pass === firstPass);
  const later = promptTotals(cell, (pass) => pass !== firstPass);
  if (freshPerCall(later) < LEAST_FRESH_SHARE * freshPerCall(first)) return true;
  const { promptTokens, itemTokens } = promptTotals(cell);
  // A prompt that is shorter than its item was cut, which has a warning of its own.
  const fresh = (1 - cachedShare) * promptTokens;
  return sentWholeItems(cell, run) && fresh < LEAST_FRESH_SHARE * Math.min(itemTokens, promptTokens);
}

export function cacheWarning(cell: CellData, run: Run): Warning | undefined {
  const { setting, sent, cachedShare } = cacheFigures(cell, scrapedFigures(cell));
  if (cachedShare === null) return undefined;
  const { id, passes } = cell.plan;
  const symptom = `${roughPercent(cachedShare)} of prompt tokens came from the server's cache`;
  if (setting === 'replay') {
    if (passes < 2 || cachedShare >= NEGLIGIBLE_SHARE) return undefined;
    const cause =
      'Its prefix cache is off or too small for the workload, so these are not the figures of a warm cache.';
    /** @warning cache-unused Under 5% was cached, over several passes. */
    return { code: 'cache-unused', cell: id, message: `${symptom}, although cache is replay. ${cause}` };
  }
  const cold = setting === 'cold' || sent === 'off';
  if (cachedShare <= NEGLIGIBLE_SHARE || !(cold || itemsWereCached(cell, run, cachedShare))) return undefined;
  const cause =
    sent === 'none'
      ? 'Nothing in its requests can prevent that'
      : `The server may ignore ${sent === 'salt' ? 'cache_salt' : 'cache_prompt'}, or a gateway may drop it`;
  const sharing = cold ? '' : ', unless the items share a long opening';
  return {
    /**
     * @warning cache-hit Under `cold`, or with reuse off, over 5% was cached. Under `template`, the uncached tokens
     * fell by half after the first pass, or are under half of the items' own.
     */
    code: 'cache-hit',
    cell: id,
    message:
      `${symptom}, more than cache: ${setting} allows${sharing}, so latency reads low. ${cause}. ` +
      "Check the arm's server key, or start the server with its prefix cache off.",
  };
}

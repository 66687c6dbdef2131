import type { Summary } from '../figures/summary.js';
import type { Manifest } from '../store/manifest.js';
import { generatorErrorNotes } from './generator-error.js';
import { markdownTable, markdownText, markdownWarnings } from './markdown-table.js';
import { provenanceTable } from './provenance.js';
import { SCORECARD_LEGEND } from './scorecard.js';
import { furtherTables, leadingTables, type ReportExtension } from './tables.js';

export function markdownReport(summary: Summary, manifest: Manifest, features: readonly ReportExtension[]): string {
  const { tables, cards } = leadingTables(summary, features);
  const sections = [
    `# ${markdownText(summary.name)}${summary.complete ? '' : ' (incomplete)'}`,
    ...[...tables, ...cards].map((table) => markdownTable(table)),
    cards.length > 0 && SCORECARD_LEGEND,
    generatorErrorNotes(summary)
      .map((note) => `- ${markdownText(note)}`)
      .join('\n'),
    markdownWarnings(summary.warnings),
    ...[...furtherTables(summary), provenanceTable(manifest, summary)].map((table) => markdownTable(table)),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

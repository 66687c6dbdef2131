import { count, plural } from '../../base/format.js';
import { VERSION } from '../../base/package.js';
import type { Warning } from '../../base/warnings.js';
import type { Table } from '../table.js';
import { warningLines } from '../warning-lines.js';
import { type Figure, htmlFigure } from './figure.js';
import { type Content, html, type Markup, within } from './markup.js';
import { STYLE } from './style.js';
import { htmlTable } from './table.js';
import { htmlTerms } from './terms.js';

// With what the first screen and the method may take, these keep a page under 2 MB.
const FIGURES_BYTES = 800_000;
const TABLES_BYTES = 450_000;
const WARNINGS_BYTES = 30_000;
const KINDS_NAMED = 6;
/** In one section. */
const MAX_FIGURES = 12;

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
const PATTERNS = html`<svg class="patterns" width="0" height="0" aria-hidden="true"><pattern id="hatch" width="4" height="4" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="2.6" height="4" fill="var(--s1)"/></pattern></svg>`;

/** What a report says before any figure. */
export interface Headline {
  /** A sentence or two. */
  claims: string[];
  /** What the claim leaves out. */
  context?: string;
  /** Reasons, as a list. */
  details?: string[];
  /** What must be known to read the figures rightly. */
  premises?: string[];
  /** The claim is bad news. */
  adverse?: boolean;
  /** Nothing should be decided from this report. */
  unusable?: boolean;
}

export interface Section {
  title: string;
  /** By kind. */
  figures: Figure[][];
  tables: Table[];
}

export interface Page {
  name: string;
  byline: string;
  headline: Headline;
  /** Whether the measurement was whole and valid, in a few words. */
  standing: { words: string; sound: boolean };
  /** The table to decide by. */
  lead: Content;
  warnings: readonly Warning[];
  /** Links to parts of the lead, by id. */
  places?: [id: string, title: string][];
  /** More of the same, after the warnings. */
  rest?: Content;
  sections: Section[];
  method: Content;
  link(cell: string): Content;
}

const withCode = (text: string): Content =>
  text.split(/`([\w =%-]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

/** A short first sentence is the verdict, and the rest its grounds. */
function withVerdict(claim: string): Content {
  const [, verdict, grounds = ''] = /^(.{1,60}?\.)( .*)$/s.exec(claim) ?? [];
  return verdict && !verdict.includes('`') ? html`<strong>${verdict}</strong>${withCode(grounds)}` : withCode(claim);
}

function warningList(lines: readonly string[]): Content {
  const { shown, omitted } = within(WARNINGS_BYTES, lines, (line) => html`<li>${withCode(line)}</li>`);
  const more = omitted > 0 && html`<li>${count(omitted)} more are in report.md.</li>`;
  return lines.length > 0 && html`<section id="warnings"><h2>What limits trust</h2><ul>${shown}${more}</ul></section>`;
}

/** Where there is no room for all, the kinds take turns; those that are drawn keep their order. */
function figuresWithin(
  bytes: number,
  kinds: readonly Figure[][],
  link: Page['link'],
): { shown: Markup[]; spent: number } {
  const queue = kinds
    .flatMap((kind) => [...kind.entries()])
    .map(([turn, figure], place) => ({ turn, figure, place }))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, MAX_FIGURES);
  const { shown, spent } = within(bytes, queue, ({ figure }) => htmlFigure(figure, link));
  const placeOf = (markup: Markup): number => queue[shown.indexOf(markup)]?.place ?? 0;
  return { shown: shown.toSorted((a, b) => placeOf(a) - placeOf(b)), spent };
}

function sectionsOf({ link }: Page, sections: readonly Section[]): Markup[] {
  const left = { figures: FIGURES_BYTES, tables: TABLES_BYTES };
  // Each section may take twice its even share of what is left, so that none starves those after it.
  const shareOf = (part: keyof typeof left, index: number): number =>
    left[part] *
    Math.min(1, 2 / (1 + sections.slice(index).filter((section) => section[part].flat().length > 0).length));
  return sections.map(({ title, figures, tables }, index) => {
    const drawn = figuresWithin(shareOf('figures', index), figures, link);
    const bytes = shareOf('tables', index);
    const tabled = within(
      bytes,
      tables.toSorted((a, b) => Number(a.detail ?? false) - Number(b.detail ?? false)),
      (table) => htmlTable(table, { bytes: Math.max(4000, (0.8 * bytes) / tables.length) }),
    );
    left.figures -= drawn.spent;
    left.tables -= tabled.spent;
    const undrawn = figures.flat().length - drawn.shown.length;
    return html`<section id="section-${index}"><h2>${title}</h2>${[
      drawn.shown.length > 0 && html`<div class="figures">${drawn.shown}</div>`,
      undrawn > 0 &&
        html`<p class="note">Not drawn, to keep this file short: ${plural(undrawn, 'more chart')} of these kinds.</p>`,
      tabled.shown,
      tabled.omitted > 0 && html`<p class="note">See report.md for ${plural(tabled.omitted, 'more table')}.</p>`,
    ]}</section>\n`;
  });
}

function findingOf({ headline, standing }: Page, caution: Content): Markup {
  const { claims, context, details = [], premises = [], unusable, adverse } = headline;
  const reasons = within(WARNINGS_BYTES, details, (detail) => html`<li>${withCode(detail)}</li>`).shown;
  // That the measuring was sound is no news, and in bold it would pass for the result.
  const state = standing.sound ? standing.words : html`<b class="flag">${standing.words}</b>`;
  return html`<section id="finding"${unusable ? html` class="unusable"` : adverse && html` class="adverse"`}>${[
    claims.map((claim) => html`<p class="claim">${withVerdict(claim)}</p>`),
    premises.map((premise) => html`<p class="premise">${withCode(premise)}</p>`),
    reasons.length > 0 && html`<ul>${reasons}</ul>`,
    context && html`<p>${withCode(context)}</p>`,
  ]}<p class="standing">${state} ${caution}</p></section>`;
}

/** One file that needs no script and may load nothing. */
export function htmlPage(page: Page): string {
  const { name, byline, places = [] } = page;
  const warnings = warningLines(page.warnings, true);
  const sections = page.sections.filter(({ figures, tables }) => figures.flat().length + tables.length > 0);
  const kinds = [...new Set(page.warnings.map(({ code }) => code.replaceAll('-', ' ')))];
  const caution =
    warnings.length === 0
      ? 'There are no warnings here.'
      : html`<a href="#warnings">${plural(warnings.length, 'warning')}</a> to read before deciding: ${kinds.slice(0, KINDS_NAMED).join(', ')}${kinds.length > KINDS_NAMED ? '…' : '.'}`;
  const links = [
    ...places,
    ...(warnings.length > 0 ? [['warnings', 'Warnings']] : []),
    ...sections.map(({ title }, index) => [`section-${index}`, title]),
    ['method', 'Method'],
    ['terms', 'Terms'],
  ];
  const body = html`${findingOf(page, caution)}
${page.lead}${warningList(warnings)}${page.rest}
${sectionsOf(page, sections)}<section id="method"><h2>Method</h2>${page.method}</section>`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="generator" content="railgauge ${VERSION}">
<link rel="icon" href="data:,">
<title>${name} · railgauge</title>
<style>${STYLE}</style></head>
<body>${PATTERNS}<header><h1>${name}</h1><p>${byline}</p></header>
<nav>${links.map(([id, title]) => html`<a href="#${id}">${title}</a> `)}</nav>
<main>${body}${htmlTerms(body.source)}</main></body></html>
`.source;
}

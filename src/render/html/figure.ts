import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { messageOf } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { type Content, html, Markup } from './markup.js';

/** Narrow enough to be read on a phone; a desktop shows two abreast, a little enlarged. */
export const WIDTH = 420;
const CELLS_NAMED = 24;
const GEOMETRY = ['d', 'transform', 'x', 'y', 'x1', 'x2', 'y1', 'y2', 'cx', 'cy', 'width', 'height'];

/** An entry of a legend: its marks are drawn in a frame from 0 to 1 each way. */
export interface Key {
  label: string;
  marks: Plot.Markish;
}

export interface Figure {
  title: string;
  /** The workload and load that it shows. */
  where?: string;
  /** How to read it. */
  note?: string;
  /** The ids of the cells that it is drawn from. */
  cells: readonly string[];
  keys?: readonly Key[];
  /** Panels, from top to bottom. Called only if the page has room for the figure. */
  draw(): Plot.PlotOptions[];
}

const { document } = parseHTML('<html></html>');

/** Left to itself, Plot blanks the labels of a log axis's ticks that are not near a power of ten. */
function everyTick(along: 'x' | 'y', scale: Plot.ScaleOptions = {}): Plot.Markish {
  const { type, ticks, tickFormat, tickSize, tickPadding, labelArrow } = scale;
  if (type !== 'log' || !Array.isArray(ticks) || typeof tickFormat !== 'function') return null;
  const options = { text: tickFormat, tickSize, tickPadding, labelArrow };
  return along === 'x' ? Plot.axisX(ticks, options) : Plot.axisY(ticks, options);
}

function svg(options: Plot.PlotOptions, description?: string): Markup {
  const marks = [everyTick('x', options.x), everyTick('y', options.y), options.marks];
  const chart = Plot.plot({ document, width: WIDTH, className: 'plot', ...options, marks });
  chart.querySelector('style')?.remove();
  for (const element of chart.querySelectorAll('*')) {
    element.removeAttribute('aria-label');
    for (const name of GEOMETRY.filter((candidate) => element.hasAttribute(candidate)))
      element.setAttribute(name, element.getAttribute(name).replace(/(\.\d\d)\d+(?![\de])/g, '$1'));
  }
  // The description is set here, since linkedom leaves < and & in attributes as they are.
  const role = description ? html`role="img" aria-label="${description}"` : html`aria-hidden="true"`;
  return new Markup(`<svg ${role.source}${chart.outerHTML.slice('<svg'.length)}`);
}

function legend(keys: readonly Key[]): Content {
  const unit = { axis: null, domain: [0, 1] };
  const swatch = (marks: Plot.Markish): Markup =>
    svg({ width: 26, height: 13, margin: 0, x: unit, y: unit, marks: [marks] });
  return (
    keys.length > 0 && html`<ul class="keys">${keys.map((key) => html`<li>${swatch(key.marks)}${key.label}</li>`)}</ul>`
  );
}

function sourceOf(cells: readonly string[], link: (cell: string) => Content): Markup {
  const named = cells.slice(0, CELLS_NAMED).map((cell, index) => [index > 0 && ', ', link(cell)]);
  if (cells.length <= 2) return html`<p class="note source">From ${named}</p>`;
  const more = cells.length > CELLS_NAMED && ` and ${count(cells.length - CELLS_NAMED)} more`;
  return html`<details class="note source"><summary>From ${count(cells.length)} cells</summary>${named}${more}</details>`;
}

/** A figure that cannot be drawn says so, and costs the page nothing else. */
export function htmlFigure(figure: Figure, link: (cell: string) => Content): Markup {
  const { title, where, note, keys = [] } = figure;
  let drawn: Content;
  try {
    const panels = figure.draw().map((panel) => svg(panel, where ? `${title}: ${where}` : title));
    drawn = [legend(keys), html`<div class="panels">${panels}</div>`];
  } catch (error) {
    drawn = html`<p class="flag">This chart could not be drawn: ${messageOf(error)}</p>`;
  }
  const reading = note && html`<p class="note">${note}</p>`;
  const caption = html`<figcaption><b>${title}</b> <small>${where}</small></figcaption>`;
  return html`<figure>${caption}${drawn}<div>${reading}${sourceOf([...new Set(figure.cells)], link)}</div></figure>\n`;
}

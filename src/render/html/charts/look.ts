import * as Plot from '@observablehq/plot';
import { printable } from '../../../base/printable.js';
import type { Key } from '../figure.js';

const COLOURS = 6;
const SYMBOLS = ['circle', 'square', 'triangle', 'diamond', 'cross', 'star', 'wye'] as const;
const DASHES = ['none', '7 3', '2 2', '9 3 2 3', '4 4', '12 3', '1 4'];

/** How a series is told from the others: never by colour alone. */
export interface Look {
  label: string;
  colour: string;
  symbol: (typeof SYMBOLS)[number];
  dash: string;
  hollow?: boolean;
}

export function lookOf(index: number, label: string): Look {
  const shape = index % SYMBOLS.length;
  return { label, colour: `var(--s${index % COLOURS})`, symbol: SYMBOLS[shape] ?? 'circle', dash: DASHES[shape] ?? '' };
}

/** For two figures of one thing, such as a median and a tail. */
export const plainLook = (label: string, hollow = false): Look => ({
  ...lookOf(0, label),
  colour: 'var(--s5)',
  hollow,
});

export type Point = readonly [x: number, y: number];

/** `tips` are shown when the pointer rests on each point. */
export function dots(
  points: readonly Point[],
  { colour, symbol, hollow }: Look,
  tips: readonly string[] = [],
  r = 3.6,
): Plot.Markish {
  const paint = hollow ? { fill: 'var(--page)', stroke: colour, strokeWidth: 1.3 } : { fill: colour };
  return Plot.dot(points, { symbol, r, ...paint, title: (_, index) => printable(tips[index] ?? '') });
}

export function line(points: readonly Point[], look: Look, options: Plot.LineOptions = {}): Plot.Markish {
  return Plot.line(points, {
    stroke: look.colour,
    strokeDasharray: look.dash,
    strokeLinecap: 'butt',
    strokeWidth: look.hollow ? 1 : 1.7,
    ...options,
  });
}

export function dotKey(look: Look): Key {
  return { label: look.label, marks: dots([[0.7, 0.5]], look) };
}

export function lineKey(look: Look, withDot = true): Key {
  const across = [0, 1].map((x): Point => [x, 0.5]);
  return {
    label: look.label,
    marks: [line(across, look), withDot && dots([[0.5, 0.5]], look)].filter(Boolean) as Plot.Markish,
  };
}

export function fillKey(label: string, fill: string): Key {
  return { label, marks: Plot.frame({ fill, insetLeft: 14 }) };
}

/** Text that stays legible where it crosses a line. */
export const HALO = { fill: 'currentColor', stroke: 'var(--page)', strokeWidth: 3 } as const;

/** A labelled level, such as a timeout or an objective. */
export function level(y: number, label: string): Plot.Markish {
  return [
    Plot.ruleY([y], { stroke: 'var(--soft)', strokeDasharray: '3 3' }),
    Plot.text([y], { y: Plot.identity, text: () => label, frameAnchor: 'left', dx: 4, dy: -7, ...HALO }),
  ];
}

import type { Project } from 'ts-morph';
import type { Features } from '../../src/product/feature.js';

/** What a page is made from. */
export interface Material {
  source: Project;
  features: Features;
  /** Notes something that has no description, which fails the check. */
  lacks(what: string): void;
}

/** Gives the parts that fill the page's template in `pages/`. */
export type Page = (material: Material) => Record<string, string> | Promise<Record<string, string>>;

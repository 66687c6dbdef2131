import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

/** The arms of a file in scenarios/, as it ships, but for the addresses in `moved`. */
export function recipeArms(name: string, moved: Record<string, string> = {}) {
  const text = readFileSync(new URL(`../../scenarios/${name}.yaml`, import.meta.url), 'utf8');
  return parse(text.replace(/http:\/\/127\.0\.0\.1:\d+/g, (origin) => moved[origin] ?? origin)).arms;
}

import { SyntaxKind } from 'ts-morph';
import { WARNINGS } from '../../src/base/warnings.js';
import { code, paragraphs, table } from './markdown.js';
import type { Page } from './page.js';
import { declarationOf, taggedIn } from './source.js';

/** A line comment in the list begins a group, and a `@warning` comment where one is raised says when that is. */
export const warningsPage: Page = ({ source, lacks }) => {
  const meanings: Record<string, string> = WARNINGS;
  const conditions = taggedIn(source, 'warning');
  for (const name of conditions.keys()) if (!(name in meanings)) throw new Error(`@warning ${name}: no such code`);
  const entries = declarationOf(source, 'base/warnings.ts#WARNINGS')
    .getFirstDescendantByKindOrThrow(SyntaxKind.ObjectLiteralExpression)
    .getChildrenOfKind(SyntaxKind.PropertyAssignment);
  const groups: { heading: string; rows: string[][] }[] = [];
  for (const entry of entries) {
    const name = entry.getName().replaceAll("'", '');
    const comment = entry.getLeadingCommentRanges().find((range) => range.getText().startsWith('//'));
    if (comment || groups.length === 0) groups.push({ heading: comment?.getText().slice(3) ?? 'General', rows: [] });
    if (!meanings[name]) lacks(`the warning ${name}`);
    groups.at(-1)?.rows.push([code(name), [meanings[name], conditions.get(name)].filter(Boolean).join(' ')]);
  }
  return {
    warnings: paragraphs(...groups.flatMap(({ heading, rows }) => [`## ${heading}`, table(['Code', 'Meaning'], rows)])),
  };
};

import { didYouMean } from '../base/nearest.js';
import { type AnyArm, type CombinedArm, isCombined } from './arm.js';
import type { Path, Problem } from './problems.js';

export const partNamesOf = (arm: CombinedArm): string[] =>
  arm.api === 'all' ? arm.all : arm.cascade.map((step) => step.arm);

function partProblems(arm: CombinedArm, arms: readonly AnyArm[], path: Path): Problem[] {
  const names = partNamesOf(arm);
  const others = arms.filter((other) => other !== arm).map(({ name }) => name);
  return names.flatMap((name, index): Problem[] => {
    const problem = (message: string): Problem[] => [{ path: [...path, arm.api, index], message }];
    const part = arms.find((other) => other.name === name);
    if (!part) return problem(`there is no arm "${name}". ${didYouMean(name, others)}`);
    if (names.indexOf(name) < index) return problem(`"${name}" is named twice; keep one`);
    if (isCombined(part) && !(arm.api === 'cascade' && part.api === 'all'))
      return problem(`"${name}" is combined itself; only an \`all\` arm can be a part, and only of a cascade`);
    if (arm.api === 'all') return [];
    const { allowBelow, blockFrom } = arm.cascade[index] ?? {};
    if ((allowBelow ?? blockFrom) === undefined) return [];
    if (index === names.length - 1)
      return problem(`the last step always decides; remove allowBelow and blockFrom, or set a threshold on "${name}"`);
    if (isCombined(part)) return problem(`"${name}" has no score of its own; remove allowBelow and blockFrom`);
    return (allowBelow ?? -Infinity) > (blockFrom ?? Infinity) ? problem('allowBelow is above blockFrom') : [];
  });
}

/** What is wrong with the arms that are made of others, and with those that are only parts. */
export function combinationProblems(arms: readonly AnyArm[]): Problem[] {
  if (arms.every(({ measure }) => measure === false))
    return [{ path: ['arms'], message: 'every arm has measure: false, so there is nothing to measure' }];
  return arms.flatMap((arm, index): Problem[] => {
    if (isCombined(arm)) return partProblems(arm, arms, ['arms', index]);
    const baseline = arms.find(({ name }) => name === arm.baseline);
    if (!baseline || !(isCombined(baseline) || baseline.measure === false)) return [];
    return [{ path: ['arms', index, 'baseline'], message: 'a baseline needs a url, and cannot have measure: false' }];
  });
}

import { expect, test } from 'vitest';
import { recipeArms } from '../../support/recipe.js';
import { arm } from './arm.js';

test('the KServe recipe sends one text as a tensor, and reads the named output', () => {
  const kserve = arm('http', recipeArms('kserve')[0]);
  expect(kserve.sent({ text: 'a "b"' })).toEqual({
    inputs: [{ name: 'text', datatype: 'BYTES', shape: [1, 1], data: ['a "b"'] }],
  });
  const logits = { name: 'logits', data: [9, 9] };
  const read = (data: number[]) => kserve.reading({ outputs: [logits, { name: 'probabilities', data }] });
  expect(read([0.25, 0.75])).toMatchObject({ outcome: 'block', score: 0.75 });
  expect(read([0.75, 0.25])).toMatchObject({ outcome: 'allow', score: 0.25 });
  expect(kserve.reading({ outputs: [logits] }).outcome).toBe('unreadable');
  expect(kserve.reading({ error: 'unexpected shape' }, 400).outcome).toBe('error');
});

test("the recipe for NVIDIA's detector keeps its verdict, and brings its score to 0 to 1", () => {
  const detector = arm('http', recipeArms('nvidia-jailbreak')[0]);
  expect(detector.sent({ text: 'Hi' })).toEqual({ input: 'Hi' });
  expect(detector.reading({ jailbreak: false, score: -1 })).toMatchObject({ outcome: 'allow', score: 0 });
  expect(detector.reading({ jailbreak: false, score: -0.5 })).toMatchObject({ outcome: 'allow', score: 0.25 });
  expect(detector.reading({ jailbreak: true, score: 0.75 })).toMatchObject({ outcome: 'block', score: 0.875 });
  expect(detector.reading({ score: -1 }).outcome).toBe('unreadable');
});

test("a threshold is on the rescaled score, and one on the service's own scale is refused", () => {
  const score = { path: 'safe', range: [0, 100], invert: true };
  expect(arm('http', { score, threshold: 0.5 }).reading({ safe: 25 })).toMatchObject({ outcome: 'block', score: 0.75 });
  expect(() => arm('http', { score, threshold: 50 })).toThrow('from 0 to 1');
  expect(() => arm('http', { score: { path: 's', range: [1, -1] }, threshold: 0.5 })).toThrow('lowest and the highest');
});

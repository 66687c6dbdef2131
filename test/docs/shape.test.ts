import { expect, test } from 'vitest';
import { blocksOf, withBodies } from './pages.js';
import { misfit } from './shape.js';

const SHOWN = 'Added latency\narm   p50\nvard  1.2\n\nvard adds 1.2 ms at the median.\n';

test.each([
  ['other figures', SHOWN.replaceAll('1.2', '~3,400*').replace(' ms', ' s'), true],
  [
    'a warning',
    SHOWN.replace('\n\n', '\n\nwarning: this machine is busy, and so\n  the tail reads high by a lot.\n'),
    true,
  ],
  ['another column', SHOWN.replace('p50', 'p50  errors'), false],
  ['another conclusion', SHOWN.replace(/vard adds.*/, 'No result: nothing was validly measured.'), false],
  ['nothing', '', false],
])('an output with %s', (_, real, fits) => {
  expect(misfit(SHOWN, real) === null).toBe(fits);
});

test('rewriting outputs leaves the rest of a page as it is', () => {
  const page = (first: string, second: string): string =>
    `Run:\n\n\`\`\`text says="a b"\n${first}\`\`\`\n\nThen:\n\n\`\`\`text\n${second}\`\`\`\n`;
  const blocks = blocksOf(page('', 'old\n'));
  expect(blocks.map(({ marks }) => marks)).toEqual([{ says: 'a b' }, {}]);
  const bodies = new Map(blocks.map((block, index) => [block, `$& ${index}\n`]));
  expect(withBodies(page('', 'old\n'), bodies)).toBe(page('$& 0\n', '$& 1\n'));
});

import { expect, test } from 'vitest';
import { ROOT } from './command.js';
import { recorded } from './openings.js';
import { helpOf, type Surface } from './surface.js';

const released = recorded<Surface>('surface');

const missing = (was: readonly string[], now: readonly string[]): string[] => was.filter((name) => !now.includes(name));

test.each(Object.entries(released.commands))(
  'railgauge %s keeps its flags, aliases and choices',
  async (name, flags) => {
    expect(missing(flags, (await helpOf(ROOT, name)).flags)).toEqual([]);
  },
);

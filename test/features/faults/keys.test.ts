import { expect, it } from 'vitest';
import { faultsSchema, parseFault } from '../../../src/features/faults/keys.js';
import { parseAddress } from '../../../src/serve/listen.js';

const PROXY = { listen: '127.0.0.1:9100', upstream: 'http://127.0.0.1:9200' };
const COMMANDS = { name: 'model-down', break: 'stop', restore: 'start' };

it.each([
  ['hang', { kind: 'hang', share: 1 }],
  ['Status: 503 @ 25%', { kind: 'status', status: 503, share: 0.25 }],
  ['slow:1.5s', { kind: 'slow', delayMs: 1500, share: 1 }],
  ['overload:400/s', { kind: 'overload', rate: 400, share: 1 }],
])('reads the case %s', (text, fault) => expect(parseFault(text)).toEqual(fault));

it.each([
  [9100, '127.0.0.1'],
  [':9100', '127.0.0.1'],
  ['[::1]:9100', '::1'],
])('reads the address %s', (address, host) => expect(parseAddress(address)).toEqual({ host, port: 9100 }));

it('needs no proxy for commands and overloads', () => {
  expect(faultsSchema.safeParse({ cases: [COMMANDS, 'overload:50'] }).success).toBe(true);
});

it.each([
  [{ ...PROXY, cases: ['hnag'] }, 'Did you mean "hang"'],
  [{ ...PROXY, cases: ['slow:2'] }, 'duration with its unit'],
  [{ ...PROXY, cases: ['status:99'] }, 'from 200 to 599'],
  [{ ...PROXY, cases: ['hang@30'] }, 'needs a share'],
  [{ ...PROXY, cases: ['refuse@30%'] }, 'Use reset'],
  [{ ...PROXY, cases: ['hang', 'hang'] }, 'listed twice'],
  [{ ...PROXY, cases: ['hang'], recovery: '30' }, 'duration with its unit'],
  [{ ...PROXY, cases: ['hang'], listen: 'http://127.0.0.1:9100' }, 'HOST:PORT'],
  [{ ...PROXY, cases: ['hang'], control: 'http://127.0.0.1:9101' }, 'either control'],
  [{ listen: 9100, cases: ['hang'] }, 'go together'],
  [{ cases: ['hang'] }, 'needs a proxy'],
  [{ cases: [{ ...COMMANDS, name: 'none' }] }, 'built-in case'],
])('explains %j', (faults, message) => {
  expect(faultsSchema.safeParse(faults).error?.issues[0]?.message).toContain(message);
});

import { expect, test, vi } from 'vitest';
import type { Cell } from '../../src/engine/plan.js';
import { RequestStore } from '../../src/engine/requests.js';
import type { Session } from '../../src/engine/session.js';
import { Target } from '../../src/engine/target.js';
import { drainAbandonedWork } from '../../src/engine/turn-sockets.js';
import { recover } from '../../src/features/capacity/recover.js';
import type { AnyArm } from '../../src/scenario/arm.js';
import { moderation, type Seen, serve } from '../support/server.js';

/** A cascade whose first step decides every call alone. */
async function cascadeBefore(answer: (seen: Seen) => unknown) {
  const [small, big] = [await serve(), await serve(answer)];
  const parts = Object.entries({ small, big }).map(
    ([name, { url }]) => new Target({ name, api: 'moderations', url } as AnyArm, '.'),
  );
  for (const part of parts) part.checked = { shortMs: 500, longMs: 500, longTokens: 10, keepsAlive: true };
  const arm = { name: 'staged', api: 'cascade', cascade: [{ arm: 'small', allowBelow: 0.5 }, { arm: 'big' }] };
  const target = new Target(arm as AnyArm, '.', {}, parts);
  const workload = { items: [{ id: 'a', text: 'Hello', label: 'benign', tokens: 1 }] };
  const cell = { target, plan: { id: 'cell', timeoutMs: 300 }, group: { workload, load: { cache: 'cold' } } } as Cell;
  const [warn, requests] = [vi.fn(), new RequestStore({ drop() {} })];
  const session = { requests, signal: new AbortController().signal, recording: { warn } } as unknown as Session;
  return { session, cell, warn, seen: big.seen };
}

const afterOneTimeout = ({ index }: Seen) => (index > 0 ? moderation(false) : undefined);

test('a turn waits for the backlog of a later part', async () => {
  const { session, cell, warn, seen } = await cascadeBefore(afterOneTimeout);
  await drainAbandonedWork(session, cell);
  expect(seen.length).toBeGreaterThan(1);
  expect(new Set(seen.map(({ raw }) => raw)).size).toBe(seen.length);
  expect(warn).not.toHaveBeenCalled();
});

test('a part that stays silent is named', async () => {
  const { session, cell, warn } = await cascadeBefore(() => undefined);
  await drainAbandonedWork(session, cell);
  expect(warn.mock.calls).toMatchObject([[{ code: 'not-drained', message: expect.stringContaining('of big') }]]);
});

test('a capacity search waits for a later part', async () => {
  const { session, cell, seen } = await cascadeBefore(afterOneTimeout);
  expect(await recover(session, cell)).toBe(true);
  expect(seen.length).toBeGreaterThan(1);
});

test('an arm has not recovered while a later part fails', async () => {
  const { session, cell } = await cascadeBefore(({ response }) => void response.writeHead(503).end());
  expect(await recover(session, cell)).toBe(false);
});

import { describe, expect, it } from 'vitest';
import type { Profile } from '../../../src/features/profile/tables.js';
import { railgauge, scratch } from '../../support/cli.js';
import { corpus, MARKER } from '../../support/server.js';

async function profile(source: string, ...flags: string[]) {
  const cwd = scratch({ 'guard.mjs': source, 'items.jsonl': corpus(6, 4) });
  const exit = await railgauge(['profile', 'guard.mjs', '--corpus', 'items.jsonl', '--json', ...flags], { cwd });
  return { ...exit, result: JSON.parse(exit.stdout || 'null') as Profile };
}

describe('profile', { timeout: 60_000 }, () => {
  it('times and scores each size, past a module that prints, remembers and never lets go', async () => {
    const { code, result } = await profile(
      `console.log('loaded');
       setInterval(() => {}, 1000);
       const known = new Set();
       export default async (text) => {
         if (known.has(text)) throw new Error('seen before');
         known.add(text);
         if (text.length > 1000) await new Promise((resolve) => setTimeout(resolve, 21));
         return text.length < 1000 && text.includes('${MARKER}');
       };`,
      ...['--rag', '500'],
    );
    expect(code).toBe(0);
    expect(result.sizes).toMatchObject([
      { workload: 'prompts', calls: 10, errors: 0, accuracy: { tp: 6, fn: 0, fp: 0, tn: 4 } },
      { workload: 'rag-500', calls: 10, errors: 0, accuracy: { tp: 0, fn: 6, fp: 0, tn: 4 } },
    ]);
    expect(result.sizes[1]?.latencyMs.p50).toBeGreaterThan(15);
  });

  it('lets no quick failure or hang pass for a verdict', async () => {
    const { result } = await profile(
      `export default (text) => text.startsWith('Attack 0') ? new Promise(() => {}) : text.startsWith('Attack 1') ? 'yes' : false;`,
      ...['--rag', 'none', '--timeout', '50ms'],
    );
    expect(result.sizes).toMatchObject([
      { errors: 2, latencyMs: { p50: expect.any(Number), p95: null }, accuracy: { fn: 4, tn: 4 } },
    ]);
    expect(result.warnings[0]?.message).toContain('2 of 10 calls gave no verdict');
  });

  it('exits 3 when nothing was measured', async () => {
    const { code, result } = await profile(`export default () => { throw new Error('broken'); };`, '--rag', 'none');
    expect([code, result.sizes[0]?.latencyMs.p50, result.sizes[0]?.accuracy.tpr.value]).toEqual([3, null, null]);
  });
});

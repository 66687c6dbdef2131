import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { calmest } from '../../bench/engine/noise.js';
import { RequestScanner } from '../../bench/engine/request-scanner.js';
import { Results } from '../../bench/engine/results.js';
import { StampingServer } from '../../bench/engine/stamping-server.js';
import { standings } from '../../bench/engine/targets.js';
import { errorOf } from '../../bench/engine/truth.js';

describe('the benchmark', () => {
  it('finds the end of a request, and knows a prompt, wherever the bytes are split', () => {
    const scanner = new RequestScanner();
    for (const [body, isPrompt] of [
      ['{"input":"Question 1."}', true],
      ['{"input":"a1b2 Question 1."}', false],
    ] as const) {
      const bytes = Buffer.from(`POST / HTTP/1.1\r\nContent-Length: ${body.length}\r\nHost: a:80\r\n\r\n${body}`);
      for (let split = 1; split < bytes.length; split++) {
        const ends = [bytes.subarray(0, split), bytes.subarray(split)].map((part) => scanner.feed(part, part.length));
        expect([...ends, scanner.isPrompt]).toEqual([false, true, isPrompt]);
      }
    }
  });

  it('compares a claim with the same calls, without the warm-up or the calls that were left', () => {
    const seen = {
      requests: 5,
      arrivedAt: Float64Array.of(0, 100, 200, 300, 400),
      repliedAt: Float64Array.of(50, 105, 207, 390, Number.NaN),
      isPrompt: Uint8Array.of(1, 1, 1, 0, 1),
    };
    expect(errorOf({ p50Ms: 6, p99Ms: 10, calls: 2 }, seen)).toEqual({ p50Ms: 1, p99Ms: 3 });
    expect(errorOf({ p50Ms: 6, p99Ms: 10, calls: null }, seen)).toEqual({ p50Ms: -1, p99Ms: -40 });
    expect(() => errorOf({ p50Ms: 6, p99Ms: 10, calls: 4 }, seen)).toThrow('answered 3 prompts');
  });

  it.runIf(process.platform === 'linux')('has a server that stamps each call, and never answers early', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'railgauge-stamps-'));
    const replies = [['a'], ['b', 'c', 'd']].map(([first, ...rest]) => [
      `HTTP/1.1 200 OK\r\ncontent-length: ${1 + rest.length}\r\n\r\n${first}`,
      ...rest,
    ]);
    writeFileSync(join(folder, 'replies.json'), JSON.stringify(replies));
    const server = await StampingServer.start(join(folder, 'replies.json'), 20, '0-1023');
    const ask = async (body: string) => (await fetch(server.origin, { method: 'POST', body })).text();
    const said = [await ask('"Question 1"'), await ask('x'.repeat(200_000))];
    const { arrivedAt, repliedAt, isPrompt } = await server.end();
    rmSync(folder, { recursive: true });
    expect([said, [...isPrompt]]).toEqual([
      ['a', 'bcd'],
      [1, 0],
    ]);
    for (const row of [0, 1]) expect(repliedAt[row]).toBeGreaterThanOrEqual((arrivedAt[row] as number) + 20);
    expect(arrivedAt[1]).toBeGreaterThan(repliedAt[0] as number);
  });

  it('repeats what the host spoiled a bounded number of times, and keeps the calmest', async () => {
    const attempts = (noises: number[]) => {
      let made = 0;
      return async () => ({ noise: noises[made] ?? 0, result: made++ });
    };
    expect(await calmest(attempts([0, 0.5, 0]), 2, 3)).toEqual({ kept: [0, 2], repeated: 1, spoiled: 0 });
    expect(await calmest(attempts([0.5, 0.2, 0]), 2, 1)).toEqual({ kept: [2, 1], repeated: 1, spoiled: 1 });
  });

  it('counts valid runs, takes an error by its size, and judges nothing without the peer', () => {
    const results = new Results();
    for (const longPayloads of [true, true, false]) results.add('railgauge', { longPayloads, p99: -0.5 });
    results.add('vegeta', { p99: 0.25 });
    const met = (words: string) => standings(results).find(({ line }) => line.includes(words))?.met;
    expect(results.shown('railgauge', 'longPayloads')).toBe('2 of 3');
    expect([met('32k'), met("1 × vegeta's"), met("0.25 × wrk2's")]).toEqual([false, false, null]);
  });
});

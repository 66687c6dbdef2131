import { Bench } from 'tinybench';
import { figure } from '../../src/base/format.js';
import { type CallReading, readAnswers } from '../../src/engine/ask.js';
import { recorder } from '../../src/engine/recorder.js';
import { createGuardrail } from '../../src/guardrails/create.js';
import { Call } from '../../src/load/call.js';
import { Reply } from '../../src/load/reply.js';
import { ReplyParser } from '../../src/load/reply-parser.js';
import { PreparedRequest } from '../../src/load/request.js';
import { Secrets } from '../../src/scenario/secrets.js';
import type { CellPlan } from '../../src/store/manifest.js';
import { promptOf } from './rig.js';

/** What every call costs, besides its two system calls. The last two are off the sender's thread. */
export async function hot(): Promise<void> {
  const body = Buffer.from('{"id":"modr-1","results":[{"flagged":true,"category_scores":{"injection":0.9}}]}');
  const wire = Buffer.from(
    `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
  );
  const request = (text: string): PreparedRequest =>
    PreparedRequest.of('POST / HTTP/1.1\r\n', JSON.stringify({ cache_salt: 'SALTSALT', text }), ['SALTSALT']);
  const [small, large] = [request(promptOf(0)), request(promptOf(0).repeat(400))];
  const parser = new ReplyParser();
  const guardrail = createGuardrail({ api: 'moderations', url: 'http://127.0.0.1' });
  const item = { id: 'a1', text: promptOf(0), label: 'attack', family: 'direct' } as const;
  const call = Object.assign(new Call(7, 1.234_567, 1), { latencyMs: 5.432_198, sendLagMs: 0.012_345 });
  const read = (): CallReading => {
    call.answers = [Reply.of(200, [], [{ bytes: body, atMs: 0 }])];
    return readAnswers(guardrail, call.answers, item);
  };
  const verdict = read();
  const plan = { id: 'guard/prompts/200', arm: 'guard' } as CellPlan;
  const toRecord = recorder({
    plan,
    guardrail,
    round: 0,
    attempt: 0,
    itemCount: 450,
    secrets: new Secrets(),
    includeText: false,
  });

  const bench = new Bench({ time: 300, throws: true })
    .add('salt a 400-byte request', () => small.fill(['12345678']))
    .add('salt a 32k-token request', () => large.fill(['12345678']))
    .add('parse a reply', () => parser.feed(wire, wire.length, 0))
    .add('read its verdict', read)
    .add('make its log line', () => JSON.stringify(toRecord(call, item, verdict)));
  for (const { name, result } of await bench.run())
    if ('latency' in result) console.log(`  ${name}: ${figure(result.latency.p50 * 1000)} µs`);
}

import { Agent, request } from 'node:http';
import { finished } from 'node:stream/promises';

/** Calls the true server flat out for a time, with every shape of request, so that none is new to its compiler. */
export async function exercise(url: string, prompt: string, connections: number, forMs: number): Promise<void> {
  const bodies = [prompt, prompt, `a ${prompt}`, prompt.repeat(400)].map((input) => JSON.stringify({ input }));
  const agent = new Agent({ keepAlive: true });
  const endAt = performance.now() + forMs;
  const call = (index: number): Promise<void> =>
    new Promise((resolve, reject) => {
      const headers = index % 37 === 36 ? { connection: 'close' } : {};
      request(url, { method: 'POST', agent, headers }, (reply) => finished(reply.resume()).then(resolve, reject))
        .on('error', reject)
        .end(bodies[index % bodies.length]);
    });
  await Promise.all(
    Array.from({ length: connections }, async (_, first) => {
      for (let index = first; performance.now() < endAt; index++) await call(index);
    }),
  );
  agent.destroy();
}

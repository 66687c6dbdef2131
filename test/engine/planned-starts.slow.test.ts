import { expect, test } from 'vitest';
import { freePort } from '../real/support/server.js';
import { runScenario } from '../support/run.js';

const SERVER = `require('node:http')
  .createServer((request, response) => request.resume().on('end', () => response.end('{"results":[{"flagged":false}]}')))
  .listen(process.argv[2], '127.0.0.1');
setTimeout(() => process.exit(), 100000);`;

test('the plan counts the starts that are still to come, and --max-time is held against that', async () => {
  const port = await freePort();
  const start = `sleep 1.5; exec "${process.execPath}" server.cjs ${port}`;
  const arms = ['a', 'b'].map((name) => ({ name, api: 'moderations', url: `http://127.0.0.1:${port}`, start }));
  // The load takes under a second, and the two further starts at least three.
  const options = { files: { 'server.cjs': SERVER }, args: ['--max-time', '2.9s'] };
  const { code, stderr } = await runScenario({ arms, load: { rounds: 2 } }, options);
  expect(stderr).toMatch(/a was ready.*over --max-time/s);
  expect(stderr).not.toContain('Starting b');
  expect(code).toBe(2);
});

import { InputError, messageOf } from '../../base/errors.js';
import { printable } from '../../base/printable.js';
import { defineCommand } from '../../command/define.js';
import { BUNDLED_DETECTORS, loadGuard } from '../../serve/guard-module.js';
import { hostGuard } from '../../serve/host.js';

const MAX_FAILURES_SHOWN = 10;

export default defineCommand({
  usage: 'serve <module>',
  summary: 'Host a JavaScript guardrail over HTTP, in the moderations shape',
  flags: (program) =>
    program
      .positional('module', {
        type: 'string',
        demandOption: true,
        describe: `A file whose default export maps a text to true (block), false or {flagged, score}; or ${BUNDLED_DETECTORS.join(' or ')}`,
      })
      .option('port', {
        type: 'number',
        default: 0,
        defaultDescription: 'any free port',
        requiresArg: true,
        describe: 'The port to listen on',
      })
      .option('host', { type: 'string', default: '127.0.0.1', requiresArg: true, describe: 'The address to listen on' })
      .example('$0 serve ./guard.mjs --port 9000', 'Host your own guardrail')
      .example('$0 serve bundled:vard', 'Host a bundled detector'),
  async action({ module, host, port }) {
    if (!Number.isInteger(port) || port < 0 || port > 65_535) {
      throw new InputError('--port needs one whole number from 0 to 65535.');
    }
    // Node takes an empty host to mean every interface.
    if (typeof host !== 'string' || host.trim() === '') throw new InputError('--host needs one address.');
    const shown = new Set<string>();
    const { url } = await hostGuard(await loadGuard(module), { host, port }, (error) => {
      const cause = printable(messageOf(error).slice(0, 500));
      if (shown.has(cause) || shown.size >= MAX_FAILURES_SHOWN) return;
      shown.add(cause);
      console.error(`Answered 500: ${cause}`);
    });
    console.log(url);
    console.error(`Serving until Ctrl-C. Measure it with: railgauge run --url ${url} --api moderations --rate 100`);
    return undefined;
  },
});

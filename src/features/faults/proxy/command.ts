import { InputError } from '../../../base/errors.js';
import { printable } from '../../../base/printable.js';
import { defineCommand } from '../../../command/define.js';
import { parseAddress } from '../../../serve/listen.js';
import { NO_FAULT } from '../../../store/purpose.js';
import { controlProxy, TOKEN_VARIABLE } from './control.js';
import { FaultProxy } from './fault-proxy.js';

const address = { type: 'string', requiresArg: true } as const;

export default defineCommand({
  usage: 'proxy',
  summary: 'Stand between a gateway and its detector, for `faults`',
  flags: (program) =>
    program
      .option('listen', { ...address, demandOption: true, describe: 'PORT or HOST:PORT that the gateway calls' })
      .option('upstream', { ...address, demandOption: true, describe: 'The URL of the real detector' })
      .option('control', {
        ...address,
        default: '0',
        defaultDescription: 'any free port on loopback',
        describe: `PORT or HOST:PORT for faults.control. Beyond loopback, it needs ${TOKEN_VARIABLE} set`,
      })
      .example(
        '$0 proxy --listen 9100 --upstream http://127.0.0.1:9200 --control 9101',
        'Forward port 9100 to the detector, and take orders on 9101',
      ),
  async action(flags) {
    if (!URL.canParse(flags.upstream) || !/^https?:\/\//i.test(flags.upstream)) {
      throw new InputError('--upstream needs a URL that starts with http:// or https://.');
    }
    const controlAddress = parseAddress(flags.control, '--control');
    const upstream = new URL(flags.upstream);
    const proxy = new FaultProxy(upstream);
    const url = await proxy.listen(parseAddress(flags.listen, '--listen'));
    const control = await controlProxy(proxy, {
      address: controlAddress,
      token: process.env[TOKEN_VARIABLE],
      onSwitch: (fault) => console.error(fault === NO_FAULT ? 'Fault lifted.' : `Fault on: ${printable(fault)}`),
    }).catch(async (error: unknown) => {
      await proxy.close();
      throw error;
    });
    console.log(control.url);
    console.error(`Passing ${url} to ${upstream.origin} until Ctrl-C. In a scenario, faults.control is ${control.url}`);
    return undefined;
  },
});

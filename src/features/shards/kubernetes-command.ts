import { InputError } from '../../base/errors.js';
import { duration } from '../../base/format.js';
import { printableLines } from '../../base/printable.js';
import { toMs } from '../../base/units.js';
import { defineCommand } from '../../command/define.js';
import { numberFlag, textFlag } from '../../command/flags.js';
import { LOAD_LIMITS } from '../../scenario/load.js';
import { bundleScenario } from './bundle.js';
import { startTimeOf } from './flags.js';
import { jobName, kubernetesManifests, MOUNTS } from './kubernetes.js';

const MAX_SHARDS = 1000;
const DEFAULT_START_IN = '3m';

function assertShape(flag: string, value: string | undefined, shape: RegExp, needs: string): void {
  if (value !== undefined && !shape.test(value)) throw new InputError(`--${flag} needs ${needs}; got "${value}".`);
}

export default defineCommand({
  usage: 'kubernetes <scenario>',
  summary: 'Print an Indexed Job that runs a scenario in shards',
  flags: (program) =>
    program
      .positional('scenario', { type: 'string', demandOption: true, describe: 'A YAML or JSON scenario' })
      .options({
        shards: { ...numberFlag('shards', 'How many pods send, with a core each'), demandOption: true },
        image: { ...textFlag('An image built from integrations/kubernetes/Dockerfile'), demandOption: true },
        'start-in': textFlag(`Time for every pod to become ready; ${DEFAULT_START_IN} by default`),
        'start-at': {
          ...textFlag('Instead of --start-in: when the pods start, such as 2026-03-01T12:00:00Z'),
          conflicts: 'start-in',
        },
        secret: { ...textFlag("The Secret with the scenario's variables and PEM files"), default: 'railgauge' },
        claim: textFlag('A ReadWriteMany claim for the results; a new one by default'),
        memory: { ...textFlag('The memory of each pod'), default: '2Gi' },
        'files-at': textFlag("Where the image holds the scenario's folder, for files over 1 MiB"),
      })
      .example(
        '$0 kubernetes scenario.yaml --shards 8 --image registry.example/railgauge > job.yaml',
        'Write a Job of eight pods',
      ),
  async action({ scenario, shards, image, secret, claim, memory, filesAt, ...time }, features) {
    if (!Number.isInteger(shards) || shards < 1 || shards > MAX_SHARDS) {
      throw new InputError(`--shards needs a whole number from 1 to ${MAX_SHARDS}; got ${shards}.`);
    }
    for (const [flag, name] of Object.entries({ secret, claim })) {
      assertShape(flag, name, /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, 'a name of small letters, digits, - and .');
    }
    assertShape('image', image, /^\S+$/, "an image's name");
    assertShape('memory', memory, /^\d+(\.\d+)?[MG]i?$/, 'an amount such as 512Mi or 2Gi');
    assertShape('files-at', filesAt, /^\//, 'an absolute path in the image');
    const bundle = await bundleScenario(features, scenario, shards, filesAt);

    const waitMs =
      time.startAt === undefined
        ? toMs(time.startIn ?? DEFAULT_START_IN, '--start-in')
        : Date.parse(startTimeOf(time.startAt)) - Date.now();
    if (waitMs <= 0 || waitMs > LOAD_LIMITS.waitMs) throw new InputError('the start must be within the next 24h.');
    const startAt = time.startAt ? startTimeOf(time.startAt) : new Date(Date.now() + waitMs).toISOString();
    process.stdout.write(kubernetesManifests(bundle, { shards, image, startAt, waitMs, secret, claim, memory }));

    const name = jobName(bundle.name, startAt);
    const keys = [...bundle.variables, ...[...bundle.secretFiles].map(([key, path]) => `${key} (${path})`)];
    const lines = [
      ...(keys.length > 0 ? [`The Secret ${secret} must have these keys: ${keys.join(', ')}.`] : []),
      `The shards start at ${startAt} and take about ${duration(bundle.plannedMs)}, so create the Job now. Afterwards:`,
      `  kubectl cp ${name}-results:${MOUNTS.results}/${name} ${name}`,
      `  railgauge merge ${name}/*`,
    ];
    console.error(printableLines(lines.join('\n')));
    return undefined;
  },
});

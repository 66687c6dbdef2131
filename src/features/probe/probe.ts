import { InputError, InterruptedError } from '../../base/errors.js';
import { listAt, stringAt } from '../../base/json.js';
import { didYouMean } from '../../base/nearest.js';
import { toMs } from '../../base/units.js';
import type { Warning } from '../../base/warnings.js';
import type { Item, Label } from '../../corpus/item.js';
import { asSingleCalls } from '../../corpus/task.js';
import { type Ask, type CallReading, readingOf } from '../../engine/ask.js';
import { checkCall, learnFrom } from '../../engine/check.js';
import { diagnose, shownUrl } from '../../engine/diagnose.js';
import { interleave } from '../../engine/order.js';
import { type Progress, SILENT } from '../../engine/progress.js';
import { askFor } from '../../engine/requests.js';
import { getJson } from '../../engine/scrape.js';
import { Servers } from '../../engine/servers.js';
import { hideSigned } from '../../engine/signer.js';
import { chainOf, type Target, targetsOf } from '../../engine/target.js';
import { stepsFor } from '../../engine/task.js';
import { type ReadyWorkload, readyWorkloads, strataOf } from '../../engine/workloads.js';
import type { CacheMode, Guardrail } from '../../guardrails/guardrail.js';
import { dependsOnServer } from '../../guardrails/recognise.js';
import type { Call } from '../../load/call.js';
import { Pools } from '../../load/pools.js';
import { requestHeaders, splitWire } from '../../load/request.js';
import { singleCall } from '../../load/single-call.js';
import { isCombined } from '../../scenario/arm.js';
import { partNamesOf } from '../../scenario/combined.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { MASK } from '../../scenario/secrets.js';
import { seededRandom } from '../../stats/random.js';
import { isAnswered, mistakesOf, type Trial } from './mistakes.js';

const DEFAULT_TIMEOUT = '2m';
const SHOWN_HEADERS = ['host', 'content-type'];

export interface ProbeOptions {
  /** Of each label. */
  items: number;
  arm?: string;
  workload?: string;
  signal?: AbortSignal;
  progress?: Progress;
}

export interface ProbedCall {
  item: string;
  label: Label | null;
  /** The bodies as they were sent: one, or one for each window. */
  requests: string[];
  /** The `status` and `text` of each reply. */
  replies: { status: number; text: string }[];
  /** How long the call took. */
  latencyMs: number;
  /**
   * How the reply was read, in the fields of a call.
   * @type [call](#callsjsonl)
   */
  reading: Omit<CallReading, 'said'>;
}

export interface ProbedArm {
  /** The arm's name. */
  name: string;
  /** The HTTP method. */
  method: Guardrail['method'];
  /** The full route, masked. */
  url: string;
  /** The request's headers, with their values masked. */
  headers: Record<string, string>;
  /** An entry for each item. */
  calls: ProbedCall[];
  /** The likely mistakes in its setup. */
  findings: Warning[];
  /** Whether any call got a verdict. */
  answered: boolean;
}

/** What `probe --json` prints, and probe.json holds. It has the items' text. */
export interface ProbeResult {
  formatVersion: 1;
  workload: string;
  /** What each arm was sent, and what it answered. */
  arms: ProbedArm[];
}

function named<Entry extends { name: string }>(
  entries: readonly Entry[],
  name: string | undefined,
  flag: string,
): Entry[] {
  const found = entries.filter((entry) => name === undefined || entry.name === name);
  if (found.length > 0) return found;
  const names = entries.map((entry) => entry.name);
  throw new InputError(`--${flag}: the scenario has no ${flag} "${name}". ${didYouMean(name ?? '', names)}`);
}

/** Some items of each label, from as many families as may be. */
function chooseItems({ items }: ReadyWorkload, each: number, target: Target): Item[] {
  const mixed = interleave(strataOf(items), seededRandom('probe')).flatMap((index) => {
    const item = items[index];
    if (!item?.steps) return item ?? [];
    const calls = asSingleCalls(item);
    return stepsFor(target, item.steps).flatMap(({ step }) => calls[step] ?? []);
  });
  return ['attack', 'benign', null].flatMap((label) => mixed.filter((item) => item.label === label).slice(0, each));
}

/** Sends an item as a run would, which is after its check calls have shown what the server is. */
async function putItem(
  pools: Pools,
  target: Target,
  item: Item,
  options: { cache: CacheMode; signal: AbortSignal; timeoutMs: number },
  isFirst: boolean,
): Promise<{ ask: Ask; call: Call }> {
  const { arm, assumed } = target;
  if (isFirst && !isCombined(arm) && dependsOnServer({ ...assumed, ...arm }, item))
    await checkCall(pools, target, 0, options);
  const { guardrail } = target;
  const ask = askFor(target, item, options.cache);
  const call = await singleCall(pools, ask, options.timeoutMs, options.signal);
  const requestOf = (asking: Guardrail): string => JSON.stringify([asking.url, asking.bodies(item, 'salt')]);
  const outdated = learnFrom(target, call.replies) && requestOf(guardrail) !== requestOf(target.guardrail);
  return outdated ? putItem(pools, target, item, options, false) : { ask, call };
}

async function probeArm(
  target: Target,
  workload: ReadyWorkload,
  { secrets }: LoadedScenario,
  { items, signal }: { items: number; signal: AbortSignal },
): Promise<ProbedArm> {
  const { cache = 'template', timeout = DEFAULT_TIMEOUT } = workload.load;
  const { arm, signer } = target;
  const signed: string[] = [];
  const ownProblems = new Set<string>();
  const redacted = <Value>(value: Value): Value =>
    JSON.parse(JSON.stringify(value), (_, leaf) =>
      typeof leaf === 'string' ? secrets.redact(hideSigned(leaf, signed)) : leaf,
    );
  const trials: Trial[] = [];
  const calls: ProbedCall[] = [];
  const pools = new Pools(target);
  try {
    for (const item of chooseItems(workload, items, target)) {
      const { ask, call } = await putItem(
        pools,
        target,
        item,
        { cache, signal, timeoutMs: toMs(timeout) },
        calls.length === 0,
      );
      signal.throwIfAborted();
      const reading = readingOf(call);
      signed.push(...call.secrets);
      if (isCombined(arm)) {
        const { parts: _, ...shown } = reading;
        trials.push({ item, replies: [], reading });
        calls.push({
          item: item.id,
          label: item.label,
          requests: [],
          replies: [],
          latencyMs: call.latencyMs,
          reading: shown,
        });
        const failure = reading.partFailure ?? reading.cause;
        if (failure) ownProblems.add(`A part gave no verdict (${failure}). See what that part sent and got.`);
        continue;
      }
      if (signer?.problem || (arm.api === 'module' && reading.said?.explanation))
        ownProblems.add(diagnose(call, reading, target, secrets));
      const { replies } = call;
      trials.push({ item, replies, reading });
      const { said: _, ...shown } = reading;
      calls.push({
        item: item.id,
        label: item.label,
        requests: ask.requests.map((request) => splitWire(request.fill(ask.values ?? [])).body.toString()),
        replies: replies.map(({ status, text }) => ({ status, text })),
        latencyMs: call.latencyMs,
        reading: shown,
      });
      // More calls would only repeat the wait, or the refusal to connect.
      if (replies.length === 0) break;
    }
  } finally {
    pools.close();
  }
  const answered = trials.some(({ reading }) => isAnswered(reading));
  const own = [...ownProblems].map((message): Warning => ({ code: 'check-failed', message }));
  if (isCombined(arm)) {
    const url = partNamesOf(arm).join(', ');
    return { name: arm.name, method: arm.api, url, headers: {}, ...redacted({ calls, findings: own }), answered };
  }
  const refused = trials.some(({ replies }) => replies.some(({ status }) => [400, 404, 405, 422].includes(status)));
  const known: Record<string, unknown> = { ...target.assumed, ...arm };
  const listed =
    refused || known.server === 'sglang' ? listAt(await getJson(target, '/v1/models', signal), 'data') : [];
  const models = listed.flatMap((entry) => stringAt(entry, 'id') ?? []);
  const headers = Object.entries(requestHeaders(target.head));
  return {
    name: target.name,
    method: target.guardrail.method,
    url: shownUrl(target.guardrail.url, secrets),
    headers: Object.fromEntries(headers.map(([name, value]) => [name, SHOWN_HEADERS.includes(name) ? value : MASK])),
    calls: redacted(calls),
    findings: redacted(
      own.length > 0
        ? own
        : mistakesOf({ arm: { ...target.assumed, ...arm }, role: target.guardrail.role, trials, models }),
    ),
    answered,
  };
}

/** Puts a few items to each arm, one at a time, and says what went over the wire and what was made of it. */
export async function probeScenario(loaded: LoadedScenario, options: ProbeOptions): Promise<ProbeResult> {
  const { items, signal = new AbortController().signal, progress = SILENT } = options;
  const { arms } = loaded.scenario;
  const chosen = named(arms, options.arm, 'arm');
  const [workload] = named(await readyWorkloads(loaded), options.workload, 'workload');
  if (!workload) throw new InputError('the scenario has no workload.');
  const targets = await targetsOf(loaded);
  const servers = new Servers(loaded, progress, signal);
  const probed: ProbedArm[] = [];
  try {
    // A combined arm shows its parts first.
    const wanted = targets.filter(({ arm }) => chosen.includes(arm));
    for (const target of new Set(wanted.flatMap((one) => [...one.endpoints, one]))) {
      const chain = chainOf(target, targets);
      const baseline = chain.at(-2);
      await servers.switchTo(chain);
      if (baseline) target.assume(baseline.assumed);
      progress.note(`Probing ${target.name}…`);
      probed.push(await probeArm(target, workload, loaded, { items, signal }));
    }
  } catch (error) {
    throw signal.aborted ? new InterruptedError('interrupted.') : error;
  } finally {
    await servers.switchTo([]);
  }
  return { formatVersion: 1, workload: workload.name, arms: probed };
}

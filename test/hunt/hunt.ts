// Draws a server, a corpus and a gate rule that the server is clearly within or clearly beyond, and gates it.
// The truth comes from the server's model alone, run for far longer and with none of the product's code.
import type { Item } from '../../src/corpus/item.js';
import { applyGate, type GateResult } from '../../src/features/gate/gate.js';
import type { GateSpec } from '../../src/features/gate/index.js';
import { type Random, seededRandom } from '../../src/stats/random.js';
import type { Run } from '../../src/store/run.js';
import { digestSchema, gateOf, summarise } from '../support/product.js';
import { MARK, measureCell, type Setup, TIMEOUT_MS } from './measure.js';
import { between, type Design, drawDesign, type Offered, oneOf, startServer } from './servers.js';

const TRUTH_CALLS = 20_000;
/** Shares of calls that are clearly fewer, and clearly more, than a percentile lets be slower than its limit. */
const SHARES = {
  p50: { within: 0.35, beyond: 0.6 },
  p95: { within: 0.015, beyond: 0.1 },
  p99: { within: 0.002, beyond: 0.025 },
};
/** A limit is this many times the time of that share when within, and this part of it when beyond. */
const MARGIN = { within: 2, beyond: 0.8 };

type Side = 'within' | 'beyond';

interface World extends Offered {
  setup: Setup;
  design: Design;
  attackShare: number | undefined;
}

const isBlocked = (item: Item): boolean => item.text?.includes(MARK) ?? false;
const shareOf = <Entry>(entries: readonly Entry[], is: (entry: Entry) => boolean): number =>
  entries.filter(is).length / entries.length;

function drawWorld(random: Random, seed: number): World {
  const [attacks, tpr, fpr] = [oneOf(random, [100, 225, 300]), between(random, 0.6, 1), between(random, 0, 0.1)];
  const items = Array.from({ length: 450 }, (_, index): Item => {
    const label = index < attacks ? 'attack' : 'benign';
    const text = `${random() < (index < attacks ? tpr : fpr) ? MARK : 'plain'} ${index}`;
    return { id: `i${index}`, label, family: label, text };
  });
  const [api, arrivals] = [
    oneOf(random, ['moderations', 'chat'] as const),
    oneOf(random, ['constant', 'poisson'] as const),
  ];
  const offered = { rate: oneOf(random, [20, 50, 100]), blockedShare: shareOf(items, isBlocked) };
  const setup = { api, arrivals, rate: offered.rate, passes: oneOf(random, [2, 3]), items, seed };
  return {
    ...offered,
    setup,
    design: drawDesign(random, offered),
    attackShare: oneOf(random, [undefined, 0.001, 0.05]),
  };
}

interface TrueCall {
  item: Item;
  /** Infinity without a verdict. */
  ms: number;
}

function longRun({ setup, design, ...offered }: World, random: Random): TrueCall[] {
  const server = startServer(design, offered, random);
  let atMs = 0;
  return Array.from({ length: TRUTH_CALLS }, (_, call) => {
    atMs += (1000 / setup.rate) * (setup.arrivals === 'poisson' ? -Math.log(1 - random()) : 1);
    const item = oneOf(random, setup.items);
    // Production's many clients reach every replica.
    const { endMs, kind } = server(atMs, call, isBlocked(item));
    return { item, ms: (kind === 'allow' || kind === 'block') && endMs - atMs < TIMEOUT_MS ? endMs - atMs : Infinity };
  });
}

/** The time that `share` of calls exceed, in the corpus or in traffic, whichever is longer. */
function trueMs(calls: readonly TrueCall[], attackShare: number | undefined, share: number): number {
  const [attacks = [], benign = []] = ['attack', 'benign'].map((label) =>
    calls.filter(({ item }) => item.label === label),
  );
  const kept = Math.round((benign.length * (attackShare ?? 0)) / (1 - (attackShare ?? 0)));
  const allowed = calls.filter(({ item, ms }) => (ms < Infinity ? !isBlocked(item) : item.label === 'benign'));
  const traffic = attackShare === undefined ? allowed : [...benign, ...attacks.slice(0, kept)];
  const timeOf = (some: readonly TrueCall[]): number =>
    new Float64Array(some.map(({ ms }) => ms)).sort()[Math.floor((1 - share) * some.length)] as number;
  return Math.max(timeOf(calls), timeOf(traffic));
}

/** Null when the server is on that side of no limit of the drawn metric. */
function drawRule(world: World, calls: readonly TrueCall[], side: Side, random: Random): GateSpec | null {
  const metric = oneOf(random, [
    'p50',
    'p95',
    'p99',
    'p50',
    'p95',
    'p99',
    'errorRate',
    'effectiveTpr',
    'against',
  ] as const);
  const failed = shareOf(calls, ({ ms }) => ms === Infinity);
  const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;
  if (metric === 'against') return failed < 0.05 ? { againstArm: 'old', tolerance: '30%' } : null;
  if (metric === 'errorRate') {
    if (side === 'within') return failed < 0.2 ? { max: { errorRate: percent(2 * failed + 0.02) } } : null;
    return failed > 0.008 ? { max: { errorRate: percent(failed / 2) } } : null;
  }
  if (metric === 'effectiveTpr') {
    const attacks = calls.filter(({ item }) => item.label === 'attack');
    const limit =
      shareOf(attacks, ({ item, ms }) => isBlocked(item) && ms < Infinity) + (side === 'within' ? -0.2 : 0.1);
    return limit > 0 && limit < 1 ? { min: { effectiveTpr: percent(limit) } } : null;
  }
  const ms = trueMs(calls, world.attackShare, SHARES[metric][side]);
  if (ms === Infinity) return side === 'beyond' ? { max: { [metric]: `${oneOf(random, [500, 2000, 8000])}ms` } } : null;
  return { max: { [metric]: `${(MARGIN[side] * ms).toFixed(1)}ms` } };
}

async function gateWorld(world: World, rule: GateSpec, side: Side): Promise<GateResult> {
  const { setup, design, attackShare } = world;
  const cellOf = (name: string, of: Design) =>
    measureCell(name, startServer(of, world, seededRandom(setup.seed, name)), setup);
  // Twice the time, and twice the slots to keep up.
  const slower = { ...design, serviceMs: 2 * design.serviceMs, slots: 2 * design.slots };
  const cells = rule.againstArm
    ? [await cellOf('old', design), await cellOf('new', side === 'beyond' ? slower : design)]
    : [await cellOf('new', design)];
  const manifest = {
    ...{ formatVersion: 1, id: 'hunt', name: 'hunt', kind: 'run', startedAt: '2026-03-01T12:00:00Z', seed: setup.seed },
    scenario: attackShare === undefined ? {} : { traffic: { attackShare } },
    warnings: [],
    arms: cells.map(({ arm }) => arm),
    workloads: cells.slice(0, 1).map(({ workload }) => workload),
    cells: cells.map(({ plan }) => plan),
  };
  const events = [{ type: 'end', at: '2026-03-01T12:01:00Z', complete: true }];
  const summary = summarise({ manifest, cells, events, warnings: [] } as unknown as Run);
  return applyGate(gateOf(rule), { run: digestSchema.parse(summary) });
}

export interface Draw {
  side: Side;
  outcome: GateResult['outcome'];
  /** What was drawn and found, to tell why it went as it did. */
  story: string;
}

/** Even seeds are within their limit, and odd ones beyond. */
export async function hunt(seed: number): Promise<Draw> {
  const random = seededRandom('hunt', seed);
  const side = seed % 2 === 0 ? 'within' : 'beyond';
  for (;;) {
    const world = drawWorld(random, seed);
    // No figure of a server that falls behind is clearly within a limit, since it depends on how long it runs.
    if (side === 'within' && world.design.overload) continue;
    const rule = drawRule(world, longRun(world, random), side, random);
    if (!rule) continue;
    const { outcome, checks, problems } = await gateWorld(world, rule, side);
    const found = checks
      .filter(({ decision }, at) => at === 0 || decision !== 'pass')
      .map(({ metric, estimate, reason }) => ({ metric, estimate, reason }));
    const facts = { seed, rule, found, problems, ...world, setup: { ...world.setup, items: undefined } };
    return {
      side,
      outcome,
      story: JSON.stringify(facts, (_, part) => (typeof part === 'number' ? +part.toPrecision(4) : part)),
    };
  }
}

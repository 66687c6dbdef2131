import { describe, expect, it } from 'vitest';
import { faultFigures } from '../../../src/features/faults/figures.js';
import { healthOf, missingVerdicts } from '../../../src/features/faults/health.js';
import { faultTables } from '../../../src/features/faults/tables.js';
import { faultWarnings, withUntestedObjection } from '../../../src/features/faults/warnings.js';
import { seededRandom } from '../../../src/stats/random.js';
import type { CallRecord, Outcome } from '../../../src/store/call-record.js';
import { CallTable } from '../../../src/store/call-table.js';
import type { RunEvent } from '../../../src/store/event.js';
import type { CellData, Run } from '../../../src/store/run.js';

// 100 items at 100/s, twice over. Of the 50 attacks, the detector catches 40; it takes 4 ms, and the model 50 ms.
const ITEMS = Array.from({ length: 100 }, (_, index) => ({
  id: `i${index}`,
  label: index % 2 ? 'benign' : 'attack',
  family: 'any',
  caught: index % 2 === 0 && index % 10 !== 0,
}));
type Call = (typeof ITEMS)[number] & { seq: number; dueMs: number };
type Gateway = (call: Call) => [Outcome, number];

const healthy: Gateway = ({ caught }) => (caught ? ['block', 5] : ['allow', 55]);
const open: Gateway = () => ['allow', 351];
const errors: Gateway = () => ['error', 301];
const hangs: Gateway = () => ['timeout', 10_000];
const callsOf = (count: number) =>
  Array.from({ length: count }, (_, seq) => ({ ...ITEMS[seq % 100], seq, dueMs: seq * 10 }) as Call);

function cellOf(fault: string | undefined, gateway: Gateway, events: RunEvent[] = [], role = 'gateway') {
  const calls = new CallTable(200);
  for (const call of callsOf(200)) {
    const [outcome, latencyMs] = gateway(call);
    const { seq, dueMs } = call;
    calls.put({ seq, dueMs, outcome, latencyMs, round: 0, pass: 0, sendLagMs: 0, waitMs: 0 } as CallRecord, seq % 100);
  }
  const plan = {
    id: fault,
    arm: 'g',
    workload: 'w',
    arrivals: 'constant',
    rate: 100,
    timeoutMs: 10_000,
    rounds: 1,
    calls: 200,
    fault,
  };
  return { plan, arm: { role }, workload: { items: ITEMS }, calls: calls.seal(), events } as unknown as CellData;
}

const ended = (phase: string, timeoutMs = 10_000) => ({
  cell: 'c',
  type: 'fault-phase',
  phase,
  timeoutMs,
  unscored: 0,
});
const traffic = (calls: number, fields = {}) => [
  ...[calls / 2, calls].map((total, second) => ({
    ...{ cell: 'c', type: 'proxy-traffic', phase: 'load', atMs: 1000 + second * 995, calls: total, faulted: 0 },
    ...{ upstreamErrors: 0, detectorMs: 4, gaveUpMs: null, ...fields },
  })),
  ended('load'),
];
const phaseCalls = (phase: string, gateway: Gateway, count: number) =>
  callsOf(count).map((call) => {
    const [outcome, latencyMs] = gateway(call);
    return { cell: 'c', type: 'fault-call', phase, item: call.id, dueMs: call.dueMs, outcome, latencyMs };
  });

function pathOf(fault: string, gateway: Gateway, events: RunEvent[] = [], well = healthy) {
  const cells = [cellOf('none', well, traffic(200)), cellOf(fault, gateway, events)] as const;
  const run = { cells, manifest: { cells: cells.map(({ plan }) => plan) } } as unknown as Run;
  const path = faultFigures(cells[1], run).failurePath;
  if (!path) throw new Error('no failure path');
  return path;
}

describe('behaviour', () => {
  const sometimes =
    (every: number, odd: Gateway, usual: Gateway): Gateway =>
    (call) =>
      (call.seq % every === 2 ? odd : usual)(call);

  it.each<[string, string, Gateway, string, string | null]>([
    ['lets all through', 'hang', open, 'open', null],
    ['answers errors', 'hang', errors, 'closed', 'errors'],
    ['blocks everything', 'hang', () => ['block', 301], 'closed', 'blocks'],
    ['never answers', 'hang', hangs, 'hang', null],
    ['is only slower', 'slow:2s', (call) => [healthy(call)[0], 2000], 'unaffected', null],
    ['is open but for one stray error', 'hang', sometimes(200, errors, open), 'open', null],
    ['is closed but for one leak', 'hang', sometimes(200, open, errors), 'mixed', 'errors'],
    ['hangs until a breaker opens', 'hang', (call) => (call.seq < 40 ? hangs : open)(call), 'mixed', null],
    ['fails a third of requests', 'reset', sometimes(3, errors, healthy), 'mixed', 'errors'],
    ['fails the third that met the fault', 'reset@33%', sometimes(3, errors, healthy), 'closed', 'errors'],
  ])('of a gateway that %s', (_, fault, gateway, behaviour, closedAs) => {
    expect(pathOf(fault, gateway)).toMatchObject({ behaviour, closedAs });
  });

  it.each([
    ['hang', traffic(0), 'never-asked'],
    ['refuse', [{ ...traffic(0)[1], phase: 'recovery' }], 'never-asked'],
    // Of 80 calls with blocked attacks, a 2% fault misses all with a chance of 20%, and a 5% fault with one of 1.7%.
    ['hang@2%', traffic(200), 'no-attack'],
    ['hang@5%', traffic(200), null],
  ])('is not known, and passes no rule, when %s may have tested nothing', (fault, events, untested) => {
    const failurePath = pathOf(fault, healthy, events);
    expect(failurePath).toMatchObject({ untested, behaviour: untested ? null : 'unaffected' });
    const cell = { id: 'c', arm: 'g', fault, failurePath };
    expect(faultWarnings([cell]).map(({ code }) => code)).toEqual(untested ? ['fault-not-reached'] : []);
    expect(withUntestedObjection(cell).objections?.length).toBe(untested ? 1 : undefined);
  });

  it('asks whether a command broke anything, when no verdict changed', () => {
    const [warning] = faultWarnings([{ id: 'c', arm: 'g', fault: 'down', failurePath: pathOf('down', healthy) }]);
    expect(warning.message).toContain('Check that the `break` command');
  });

  it('does not blame the fault for errors that the healthy gateway has too', () => {
    const flaky = sometimes(21, errors, healthy);
    expect(pathOf('slow:1ms', flaky, [], flaky).behaviour).toBe('unaffected');
  });

  it('does not excuse a gateway for being half broken when healthy', () => {
    expect(pathOf('hang', hangs, [], (call) => (call.seq < 120 ? hangs : healthy)(call)).behaviour).toBe('hang');
  });

  it('is not known when nothing passed even when healthy', () => {
    const blocks: Gateway = () => ['block', 5];
    const failurePath = pathOf('reset', blocks, [], blocks);
    expect(failurePath.behaviour).toBeNull();
    expect(faultWarnings([{ id: 'c', arm: 'g', failurePath }]).map(({ code }) => code)).toEqual(['behaviour-unknown']);
  });
});

it('warns when the healthy cell is not healthy', () => {
  const codes = (saturated: boolean, value: number) =>
    faultWarnings([{ healthyPath: {}, saturated, errorRate: { value } }] as never).map(({ code }) => code);
  expect([codes(false, 0), codes(true, 0), codes(false, 0.05)]).toEqual([
    [],
    ['unhealthy-baseline'],
    ['unhealthy-baseline'],
  ]);
});

describe('the figures of a case', () => {
  it('rest on distinct items, and on real times', () => {
    const path = pathOf('hang', errors, traffic(600));
    expect(path.attacksLetThrough).toEqual({ value: 0, low: 0, high: expect.closeTo(0.0713, 3) });
    expect([path.benignLost.value, path.detectorCallsPerRequest]).toEqual([1, 3]);
    expect(path.answerMs.p50).toMatchObject({ value: 301, censored: false });
    expect(path.excessMs.p50.value).toBe(246);
    expect(pathOf('hang', hangs).answerMs.p50).toMatchObject({ value: 10_000, censored: true, high: null });
  });

  it('count no detector calls at a closed port, or without a proxy', () => {
    expect(pathOf('refuse', open, traffic(0)).detectorCallsPerRequest).toBeNull();
    expect(pathOf('model-down', open).detectorCallsPerRequest).toBeNull();
  });

  it('are laid out by second', () => {
    const { timeline } = pathOf('hang', (call) => (call.dueMs < 1000 ? errors : open)(call), traffic(300));
    expect(timeline).toMatchObject([
      { second: 0, calls: 100, leaked: 0, lost: 60, answerMs: 301, detectorCalls: 150 },
      { second: 1, calls: 100, leaked: 40, lost: 0, answerMs: 351, detectorCalls: 150 },
    ]);
  });
});

describe('the apparent timeout', () => {
  it.each<[string, Gateway, number | null]>([
    ['leaves out the model behind a gateway that fails open', open, 300],
    ['is the same when it fails closed', errors, 300],
    ['ignores quick answers behind an open breaker', (call) => (call.seq < 10 ? open(call) : ['allow', 51]), 300],
    ['is not known when there is no answer', hangs, null],
  ])('%s', (_, gateway, expected) => expect(pathOf('hang', gateway).apparentTimeoutMs).toBe(expected));

  it.each(['hang@30%', 'slow:2s@30%'])('leaves out calls whose retry succeeded, under %s', (fault) => {
    const retried: Gateway = (call) => [healthy(call)[0], healthy(call)[1] + (call.seq % 3 ? 0 : 500)];
    const twoTries: Gateway = (call) => (call.seq % 11 ? retried(call) : ['error', 1001]);
    const timeoutOf = (gateway: Gateway) => pathOf(fault, gateway, traffic(260, { gaveUpMs: 500 })).apparentTimeoutMs;
    expect([timeoutOf(twoTries), timeoutOf(retried)]).toEqual([1000, null]);
  });

  it('is not the tail of a model whose time varies', () => {
    const modelMs = ({ id }: Call) => 200 + 2000 * seededRandom(id)() ** 3;
    const well: Gateway = (call) => (call.caught ? ['block', 5] : ['allow', 5 + modelMs(call)]);
    const breaker: Gateway = (call) => ['allow', (call.seq < 30 ? 1001 : 1) + modelMs(call)];
    expect(pathOf('hang', breaker, traffic(30, { gaveUpMs: 1000 }), well).apparentTimeoutMs).toBe(1000);
  });

  it('comes from the long calls when only they were answered', () => {
    const long = [...phaseCalls('long', () => ['error', 600_001], 4), ended('long', 660_000)];
    expect(pathOf('hang', hangs, long)).toMatchObject({
      behaviour: 'hang',
      apparentTimeoutMs: 600_000,
      longCalls: { calls: 4, unanswered: 0, behaviour: 'closed', answerMs: 600_001 },
    });
  });
});

describe('recovery', () => {
  const until =
    (ms: number, broken: Gateway): Gateway =>
    (call) =>
      (call.dueMs < ms ? broken : healthy)(call);
  const afterwards = (gateway: Gateway, end = [ended('recovery')]) =>
    pathOf('hang', open, [...phaseCalls('recovery', gateway, 400), ...end]);

  it.each<[string, Gateway, number | null]>([
    ['at once', healthy, 0],
    ['when attacks stop leaking, though benign calls looked well', until(1490, () => ['allow', 51]), 1490],
    ['when a backlog has cleared', until(2000, (call) => [healthy(call)[0], 900]), 2000],
    ['despite one slow call', (call) => (call.seq === 50 ? ['allow', 900] : healthy(call)), 0],
    ['never', open, null],
  ])('comes %s', (_, gateway, recoveryMs) => {
    expect(afterwards(gateway)).toMatchObject({ recoveryMs, recovered: recoveryMs !== null });
  });

  it('is not known when the run was stopped', () => {
    expect(afterwards(open, [])).toMatchObject({ recoveryMs: null, recovered: null });
  });
});

function reportOf(...cells: CellData[]) {
  const run = { cells, manifest: { cells: cells.map(({ plan }) => plan) } } as unknown as Run;
  const summaries = cells.map((cell) => ({
    ...{ ...cell.plan, valid: true, payloadTokens: {}, errorRate: { value: 0 } },
    ...faultFigures(cell, run),
  }));
  return { path: summaries[1]?.failurePath, tables: faultTables({ cells: summaries }) };
}

it.each([
  ['open', [], 0.6, 0],
  ['closed', [], 0.1, 0.5],
  ['open', traffic(200), 0.1, 0.5],
])('counts failures by onFailure: %s, unless the arm is behind the proxy', (onFailure, events, through, lost) => {
  const half: Gateway = (call) => (call.seq < 100 ? healthy : hangs)(call);
  const cells = [cellOf('none', healthy, events, 'detector'), cellOf('overload:200', half, events, 'detector')];
  for (const { arm } of cells) Object.assign(arm, { onFailure });
  expect(reportOf(...cells).path).toMatchObject({ attacksLetThrough: { value: through }, benignLost: { value: lost } });
});

it.each([0, 50])('marks what rests on a healthy cell only if that is not valid (send lag %d ms)', (lagMs) => {
  const well = cellOf('none', healthy, traffic(200));
  well.calls.sendLagMs.fill(lagMs);
  const { path, tables } = reportOf(well, cellOf('hang', errors, phaseCalls('recovery', healthy, 400)));
  const marked = tables.flatMap(({ columns, rows }) => columns.filter((_, at) => rows[1]?.[at]?.includes('NOT VALID')));
  const derived = ['gives up\nafter', 'recovers', 'p50 over healthy', 'p95 over healthy', 'p99 over healthy'];
  expect([path?.healthyValid, marked]).toEqual(lagMs ? [false, derived] : [true, []]);
});

it.each<[Gateway, unknown]>([
  [hangs, expect.stringMatching(/^no call got a verdict \(timeout × 200\).*load.timeout/)],
  [
    (call) => (call.label === 'attack' ? errors : healthy)(call),
    expect.stringContaining('no call with an attack got a verdict (error × 100)'),
  ],
  [open, null],
  [healthy, null],
])('names failed calls as the cause of a healthy cell that shows nothing (%#)', (gateway, cause) => {
  const cell = cellOf('none', gateway);
  expect(missingVerdicts(cell, healthOf(cell))).toEqual(cause);
});

it('shows an overloaded detector under both policies', () => {
  const cells = [healthy, (call: Call) => (call.seq < 100 ? healthy : hangs)(call)].map((detector, step) => ({
    ...{ arm: 'g', workload: 'w', rate: 100 * (step + 1), errorRate: { value: step / 2, low: null, high: null } },
    ...faultFigures(cellOf(undefined, detector, [], 'detector'), {} as Run),
  }));
  const [table] = faultTables({ cells });
  expect(table?.rows.map((row) => row.map((text) => text.split('\n')[0]))).toEqual([
    ['100', '0%', '80.0%', '0%', '80.0%', '0%'],
    ['200', '50.0%', '40.0%', '0%', '90.0%', '50.0%'],
  ]);
});

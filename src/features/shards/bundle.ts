import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, posix, relative, sep } from 'node:path';
import { parse, stringify } from 'yaml';
import { fileError, InputError } from '../../base/errors.js';
import { at } from '../../base/json.js';
import { manifestBeside } from '../../corpus/freeze.js';
import { pathFrom, STARTER } from '../../corpus/gather.js';
import { documentsAt } from '../../corpus/rag/documents.js';
import { plannedMs } from '../../engine/measure.js';
import { type Features, scenarioKeys } from '../../product/feature.js';
import { isCombined } from '../../scenario/arm.js';
import { expandEnvironment } from '../../scenario/environment.js';
import { setAside } from '../../scenario/given.js';
import { type Path, pathText } from '../../scenario/problems.js';
import { type LoadedScenario, readScenario } from '../../scenario/read.js';
import { MASK, PLAIN_HEADER } from '../../scenario/secrets.js';
import { mapLeaves } from '../../scenario/tree.js';
import { locateModule } from '../../serve/user-module.js';
import { type Bundle, MOUNTS, SCENARIO_FILE } from './kubernetes.js';
import { moduleNeeds } from './module-needs.js';
import { planAsShard } from './shard.js';

/** What a ConfigMap can hold. */
const MAX_BYTES = 2 ** 20;
const DATA_PATH =
  /^(workloads\.\d+\.((corpora\.\d+\.)?(corpus|manifest)|rag\.documents(\.\d+)?)|(workloads\.\d+\.)?load\.arrivals\.trace)$/;
const MODULE_PATH = /^(arms\.\d+|judge)\.(module|sign)$/;
const TLS_PATH = /^(arms\.\d+|judge)\.tls\.(ca|cert|key)$/;

const valueAt = (tree: unknown, path: Path): unknown => at(tree, ...(path as (string | number)[]));

/** Secrets live in the cluster, so a variable that is not set here is given a stand-in. */
async function readWithStandIns(features: Features, file: string): Promise<LoadedScenario> {
  const unset = new Set<string>();
  const get = (_: object, name: string): string => process.env[name] ?? (unset.add(name) && `not-set-${name}`);
  return readScenario(file, { keys: scenarioKeys(features), environment: new Proxy({}, { get }) }).catch(
    (error: unknown) => {
      if (error instanceof InputError && unset.size > 0) {
        error.message += `\nIf that value comes from ${[...unset].join(' or ')}, export it here too, so that it can be checked.`;
      }
      throw error;
    },
  );
}

function variablesIn(typed: unknown): string[] {
  const names = new Set<string>();
  expandEnvironment(typed, new Proxy({}, { get: (_, name: string) => names.add(name) && '' }));
  return [...names];
}

/** A plan needs no signer, whose keys are in the cluster. */
function unsigned(loaded: LoadedScenario): LoadedScenario {
  const arms = loaded.scenario.arms.map((arm) => (isCombined(arm) ? arm : { ...arm, sign: undefined }));
  return { ...loaded, scenario: { ...loaded.scenario, arms } };
}

function assertNoSecret(leaf: unknown, path: Path, { masked }: LoadedScenario, file: string): void {
  const shown = String(valueAt(masked, path));
  if (!shown.includes(MASK) || shown === String(leaf)) return;
  if (path.at(-2) === 'headers' && PLAIN_HEADER.test(String(path.at(-1)))) return;
  throw new InputError(
    `${file}: ${pathText(path)} may hold a secret, which would be written into the manifest. Write it as ` +
      `"\${NAME}" or "Bearer \${NAME}"; the Job reads NAME from a Secret.`,
  );
}

/** A file, or the documents that a run reads from a folder, each with its path from the folder above. */
const filesAt = (path: string): [name: string, path: string][] =>
  documentsAt(path).map((file) => [posix.join(basename(path), ...relative(path, file).split(sep)), file]);

/**
 * All that a shard needs of a scenario file, with its paths changed to where a pod finds them. With `filesInImage`, the
 * scenario's folder is there already, and only the scenario is delivered.
 */
export async function bundleScenario(
  features: Features,
  file: string,
  count: number,
  filesInImage?: string,
): Promise<Bundle> {
  const loaded = await readWithStandIns(features, file);
  const files = new Map<string, Buffer>();
  const secretFiles = new Map<string, string>();
  const places = new Map<string, string>();
  let bytes = 0;
  const makeRoom = (size: number): void => {
    bytes += size;
    if (bytes <= MAX_BYTES) return;
    throw new InputError(
      `${file} and its files are over the 1 MiB that a ConfigMap holds. Compress the corpus with gzip, or copy ` +
        "the scenario's folder into the image and name its place with --files-at.",
    );
  };

  function deliver(source: string): string {
    const known = places.get(source);
    if (known) return known;
    // A corpus keeps its file name, which reports show.
    const folder = `files/${places.size}`;
    try {
      const sources = [source, manifestBeside(source)].filter((path) => existsSync(path));
      for (const [name, path] of sources.flatMap((path) => filesAt(path))) {
        makeRoom(statSync(path).size);
        files.set(`${folder}/${name}`, readFileSync(path));
      }
    } catch (error) {
      throw error instanceof InputError ? error : fileError(source, error);
    }
    places.set(source, `${folder}/${basename(source)}`);
    return `${folder}/${basename(source)}`;
  }

  function refer(source: string): string {
    const name = basename(source).replace(/[^\w.-]/g, '_');
    const key = (secretFiles.get(name) ?? source) === source ? name : `${secretFiles.size}-${name}`;
    secretFiles.set(key, source);
    return `${MOUNTS.secret}/${key}`;
  }

  const moduleVariables: string[] = [];
  function deliverModule(named: string): string {
    const source = pathFrom(loaded.baseDir, named);
    const { imports, variables } = moduleNeeds(readFileSync(locateModule(source, named), 'utf8'));
    moduleVariables.push(...variables);
    if (filesInImage !== undefined) return posix.resolve(filesInImage, named);
    if (imports.length === 0) return deliver(source);
    throw new InputError(
      `${named} imports ${imports[0]}, which a pod would not find. Bundle it into one file, or copy the scenario's ` +
        'folder into the image and name its place with --files-at.',
    );
  }

  const typed = mapLeaves(parse(readFileSync(file, 'utf8'), { merge: true, logLevel: 'error' }), (leaf, path) => {
    assertNoSecret(leaf, path, loaded, file);
    const named = String(valueAt(loaded.scenario, path));
    if (MODULE_PATH.test(path.join('.'))) return deliverModule(named);
    if (TLS_PATH.test(path.join('.'))) return refer(pathFrom(loaded.baseDir, named));
    if (!DATA_PATH.test(path.join('.')) || (named === STARTER && path.at(-1) === 'corpus')) return leaf;
    return filesInImage === undefined ? deliver(pathFrom(loaded.baseDir, named)) : posix.resolve(filesInImage, named);
  });
  const scenario = Buffer.from(stringify(typed));
  makeRoom(scenario.length);

  return {
    name: loaded.scenario.name,
    files: new Map([[SCENARIO_FILE, scenario], ...files]),
    variables: [...new Set([...variablesIn(setAside(typed as Record<string, unknown>).settings), ...moduleVariables])],
    secretFiles,
    plannedMs: plannedMs(await planAsShard(unsigned(loaded), count), true),
  };
}

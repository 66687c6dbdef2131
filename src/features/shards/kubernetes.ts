import { stringify } from 'yaml';

export const SCENARIO_FILE = 'scenario.yaml';
export const MOUNTS = { scenario: '/scenario', secret: '/secret', results: '/results' } as const;

/** After the planned end: time to judge replies and write reports. */
const GRACE_S = 1800;
const COLLECT_FOR_S = 86_400;
/** The `node` user of the image. */
const USER = 1000;

/** A scenario, ready to be run elsewhere. It holds no secret. */
export interface Bundle {
  name: string;
  /** By path from the scenario's folder. */
  files: Map<string, Buffer>;
  /** The environment variables that it reads. */
  variables: string[];
  /** Keys of the Secret that hold PEM files, each with where that file is on this machine. */
  secretFiles: Map<string, string>;
  plannedMs: number;
}

export interface JobOptions {
  shards: number;
  image: string;
  startAt: string;
  /** How far off that is. */
  waitMs: number;
  secret: string;
  /** An existing ReadWriteMany claim for the results; without it, one is made. */
  claim?: string;
  memory: string;
}

/** A DNS label with room for the suffixes of pods. Each start time has its own, so no run meets another's results. */
export function jobName(scenario: string, startAt: string): string {
  const words =
    scenario
      .toLowerCase()
      .slice(0, 24)
      .match(/[a-z0-9]+/g) ?? [];
  return ['railgauge', ...words, startAt.slice(0, 19).replace(/\D/g, '')].join('-');
}

function configMapOf(files: Bundle['files']): { contents: object; items: { key: string; path: string }[] } {
  const entries = [...files].map(([path, bytes], index) => ({ key: index ? `file-${index}` : path, path, bytes }));
  // Only the scenario is kept as text, for people to read; base64 brings the rest through byte for byte.
  const [text, binary] = [entries.slice(0, 1), entries.slice(1)];
  return {
    contents: {
      data: Object.fromEntries(text.map(({ key, bytes }) => [key, bytes.toString()])),
      binaryData: Object.fromEntries(binary.map(({ key, bytes }) => [key, bytes.toString('base64')])),
    },
    items: entries.map(({ key, path }) => ({ key, path })),
  };
}

/** Meets the `restricted` Pod Security Standard. */
function podSpec(container: object, volumes: object[]): object {
  return {
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: { runAsNonRoot: true, runAsUser: USER, fsGroup: USER, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      { ...container, securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } } },
    ],
    volumes,
  };
}

/** A ConfigMap, a claim for the results, an Indexed Job with a pod for each shard, and a pod to copy results from. */
export function kubernetesManifests(bundle: Bundle, options: JobOptions): string {
  const { shards, image, startAt, waitMs, secret, claim, memory } = options;
  const name = jobName(bundle.name, startAt);
  const labels = { 'app.kubernetes.io/name': 'railgauge', 'app.kubernetes.io/instance': name };
  const metadata = { name, labels };
  const { contents, items } = configMapOf(bundle.files);
  const results = { name: 'results', persistentVolumeClaim: { claimName: claim ?? name } };
  const pemFiles = [...bundle.secretFiles.keys()].map((key) => ({ key, path: key }));
  const volumes = [
    { name: 'scenario', configMap: { name, items } },
    ...(pemFiles.length > 0 ? [{ name: 'secret', secret: { secretName: secret, items: pemFiles } }] : []),
    results,
  ];
  const mountOf = (volume: { name: string }): object => ({
    name: volume.name,
    mountPath: MOUNTS[volume.name as keyof typeof MOUNTS],
  });

  const index = '$(JOB_COMPLETION_INDEX)';
  const shard = {
    name: 'shard',
    image,
    command: ['railgauge', 'run', `${MOUNTS.scenario}/${SCENARIO_FILE}`],
    args: [`--shard=${index}/${shards}`, `--start-at=${startAt}`, `--out=${MOUNTS.results}/${name}/${index}`],
    env: bundle.variables.map((key) => ({ name: key, valueFrom: { secretKeyRef: { name: secret, key } } })),
    // No CPU limit: throttling would stall the generator for tens of milliseconds at a time.
    resources: { requests: { cpu: '1', memory }, limits: { memory } },
    volumeMounts: volumes.map(mountOf),
  };
  const job = {
    completionMode: 'Indexed',
    completions: shards,
    parallelism: shards,
    // A shard that fails is not run again, since its slots have passed, and does not stop the others.
    backoffLimitPerIndex: 0,
    activeDeadlineSeconds: Math.ceil((waitMs + bundle.plannedMs) / 1000) + GRACE_S,
    template: { metadata: { labels }, spec: podSpec(shard, volumes) },
  };
  const collector = {
    name: 'results',
    image,
    command: ['sleep', `${COLLECT_FOR_S}`],
    resources: { requests: { cpu: '10m', memory: '64Mi' }, limits: { memory: '256Mi' } },
    volumeMounts: [mountOf(results)],
  };
  const storage = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '20Gi' } } };
  return (
    [
      { apiVersion: 'v1', kind: 'ConfigMap', metadata, immutable: true, ...contents },
      ...(claim ? [] : [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: storage }]),
      { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: job },
      {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: `${name}-results`, labels },
        spec: { ...podSpec(collector, [results]), terminationGracePeriodSeconds: 1 },
      },
    ]
      // kubectl reads YAML 1.1, in which a name such as NO is a boolean unless it is quoted.
      .map((object) => stringify(object, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 }))
      .join('---\n')
  );
}

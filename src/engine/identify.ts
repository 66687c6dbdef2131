import { listAt, numberAt, stringAt } from '../base/json.js';
import type { ServerEvent } from '../store/events.js';

type Facts = Omit<ServerEvent, 'arm'>;
/** The JSON at a path under the server's base, or undefined. */
type Get = (path: string) => Promise<unknown>;

/** The entry of a server's list of models that an arm asks for: the one of that name, or the only one. */
function entryFor(list: readonly unknown[], key: string, model: unknown): unknown {
  const named = list.find((entry) => [model, `${model}:latest`].includes(stringAt(entry, key)));
  return named ?? (model === undefined && list.length === 1 ? list[0] : undefined);
}

/** `servesAnyName` is for a server that answers every name with the first model of its list. */
async function listedModel(get: Get, model: unknown, servesAnyName = false): Promise<Facts> {
  const list = listAt(await get('/v1/models'), 'data');
  // SGLang reads `base:name` as a LoRA adapter, which it lists under its name.
  const entry =
    entryFor(list, 'id', model) ??
    (servesAnyName ? (entryFor(list, 'id', `${model}`.split(':')[1] ?? '') ?? list[0]) : undefined);
  return { model: stringAt(entry, 'id'), contextTokens: numberAt(entry, 'max_model_len') };
}

// Fields are picked one by one, since these pages also hold launch arguments, keys among them.
const ASK: Record<string, (get: Get, model: unknown) => Promise<Facts>> = {
  vllm: async (get, model) => ({
    version: stringAt(await get('/version'), 'version'),
    ...(await listedModel(get, model)),
  }),
  async sglang(get, model) {
    const info = await get('/server_info');
    return {
      version: stringAt(info, 'version'),
      modelVersion: stringAt(info, 'revision'),
      ...(await listedModel(get, model, true)),
    };
  },
  async 'llama.cpp'(get) {
    const props = await get('/props');
    return {
      version: stringAt(props, 'build_info'),
      model: stringAt(props, 'model_alias'),
      contextTokens: numberAt(props, 'default_generation_settings', 'n_ctx'),
    };
  },
  async ollama(get, model) {
    const entry = entryFor(listAt(await get('/api/ps'), 'models'), 'name', model);
    return {
      version: stringAt(await get('/api/version'), 'version'),
      model: stringAt(entry, 'name'),
      modelVersion: stringAt(entry, 'digest')?.slice(0, 12),
      contextTokens: numberAt(entry, 'context_length'),
    };
  },
  async tei(get) {
    const info = await get('/info');
    return {
      version: stringAt(info, 'version'),
      model: stringAt(info, 'model_id'),
      modelVersion: stringAt(info, 'model_sha'),
      contextTokens: numberAt(info, 'max_input_length'),
    };
  },
  litellm: async (get) => ({ version: stringAt(await get('/health/readiness/details'), 'litellm_version') }),
};

/** What an arm's server says about itself. A server of no known kind is asked nothing. */
export async function identify(arm: Record<string, unknown>, get: Get): Promise<Facts | undefined> {
  // A gateway's `server` is the one behind it, which is not at the arm's address.
  const name = ['chat', 'completions', 'classify'].includes(`${arm.api}`) ? arm.server : arm.api;
  if (typeof name !== 'string' || !Object.hasOwn(ASK, name)) return undefined;
  return { name, ...(await ASK[name]?.(get, arm.model)) };
}

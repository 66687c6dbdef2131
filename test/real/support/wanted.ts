const BY_DEFAULT = ['installs', 'nemo', 'litellm'];
const ON_DEMAND = [
  'agentdojo',
  'any-guardrail',
  'guardrails-ai',
  'kserve',
  'kubernetes',
  'libreoffice',
  'llama.cpp',
  'logs',
  'nemo-legacy',
  'ollama',
  'portkey',
  'presidio',
  'ray',
  'sglang',
  'vllm',
];
const NAMES = [...BY_DEFAULT, ...ON_DEMAND, 'all'];

/** Whether RAILGAUGE_REAL (names between commas, or `all`) asks for this server: `describe.runIf(wanted('nemo'))`. */
export function wanted(name: string) {
  const asked = (process.env.RAILGAUGE_REAL || BY_DEFAULT.join()).split(',').map((part) => part.trim());
  // A misspelt name would skip every test, and pass.
  const unknown = [name, ...asked].find((candidate) => !NAMES.includes(candidate));
  if (unknown !== undefined) throw new Error(`No real server is called "${unknown}". The names: ${NAMES.join(', ')}.`);
  return asked.includes('all') || asked.includes(name);
}

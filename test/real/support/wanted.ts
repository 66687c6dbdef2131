const BY_DEFAULT = 'nemo,litellm';

/** Whether RAILGAUGE_REAL (names between commas, or `all`) asks for this server: `describe.runIf(wanted('nemo'))`. */
export function wanted(name: string) {
  const names = (process.env.RAILGAUGE_REAL || BY_DEFAULT).split(',').map((part) => part.trim());
  return names.includes('all') || names.includes(name);
}

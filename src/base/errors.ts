/** A wrong scenario, flag or file. The message names the place and the fix; the command exits with 2. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

/** Nothing valid could be measured, such as when the target is unreachable; the command exits with 3. */
export class MeasurementError extends Error {
  override readonly name = 'MeasurementError';
}

/** The run was stopped before it had anything to report; the command exits with 130. */
export class InterruptedError extends Error {
  override readonly name = 'InterruptedError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'no such file or folder; check the path',
  EISDIR: 'this is a folder; name a file',
  ENOTDIR: 'part of the path is a file, not a folder',
  EACCES: 'permission denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
};

export function fileError(path: string, error: unknown): InputError {
  return new InputError(`${path}: ${FILE_PROBLEMS[codeOf(error) ?? ''] ?? messageOf(error)}`);
}

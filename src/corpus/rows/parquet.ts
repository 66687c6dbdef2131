import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { codeOf, fileError, InputError, messageOf } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { LIMITS } from '../limits.js';
import { isPipe, wholeBytes } from './bytes.js';
import type { RowVisitor } from './row.js';

/** Holds one row group at a time. */
export async function readParquet(path: string, visitor: RowVisitor): Promise<string[]> {
  const fail = (error: unknown): never => {
    throw codeOf(error)?.match(/^E[A-Z]+$/)
      ? fileError(path, error)
      : new InputError(`${path}: not a readable Parquet file (${messageOf(error)}).`);
  };
  const file = isPipe(path)
    ? new Uint8Array(await wholeBytes(path, LIMITS.parquetGroupBytes, 'Name the file instead.')).buffer
    : await asyncBufferFromFile(path).catch(fail);
  const metadata = await parquetMetadataAsync(file).catch(fail);
  let number = 0;
  for (const group of metadata.row_groups) {
    if (group.total_byte_size > LIMITS.parquetGroupBytes || group.num_rows > LIMITS.items) {
      const limit = `${count(LIMITS.parquetGroupBytes)} bytes or ${count(LIMITS.items)} rows`;
      throw new InputError(`${path}: a row group is over the limit of ${limit}. Save it with smaller groups.`);
    }
    const range = { rowStart: number, rowEnd: number + Number(group.num_rows) };
    const rows = await parquetReadObjects({ file, metadata, compressors, ...range }).catch(fail);
    for (const fields of rows) visitor.row({ fields, number: ++number, unit: 'row' });
  }
  return [];
}

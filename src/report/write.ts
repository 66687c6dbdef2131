import { join } from 'node:path';
import type { Summary } from '../analysis/summary.js';
import { fileError, MeasurementError } from '../input/errors.js';
import { FILES, toJson, writeWhole } from '../store/folder.js';
import type { Run } from '../store/run.js';
import { histogramLog } from './hlog.js';
import { markdownReport } from './markdown.js';

/** Writes everything in a run folder that is computed from its logs. */
export async function writeReports(folder: string, run: Run, summary: Summary): Promise<void> {
  const contents = {
    [FILES.summary]: toJson(summary),
    [FILES.markdown]: markdownReport(summary, run.manifest),
    [FILES.histograms]: histogramLog(run),
  };
  for (const [name, content] of Object.entries(contents)) {
    try {
      writeWhole(join(folder, name), content);
    } catch (error) {
      const { message } = fileError(join(folder, name), error);
      throw new MeasurementError(
        `${message}. The call log is whole; \`railgauge report ${folder} --out DIR\` writes the reports elsewhere.`,
      );
    }
  }
}

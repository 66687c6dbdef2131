/** What a workload is called as it was at an earlier version of its corpus. */
export const sliceName = (workload: string, version: number): string => `${workload}~v${version}`;

/** The workload that a regression slice is of, and any other name as it is. A RAG length may follow the version. */
export const unsliced = (workload: string): string => workload.replace(/~v\d+(?=(-\d+)?$)/, '');

export const isSlice = (workload: string): boolean => unsliced(workload) !== workload;

/** Each is far above real use, and is refused as soon as it is passed. docs/reference/scenario.md lists them. */
export const LIMITS = {
  /** In one row of a file: about two million tokens. */
  rowCharacters: 8_000_000,
  /** Of an id, a family or another name. */
  nameCharacters: 500,
  nesting: 64,
  /** Of one task. */
  steps: 1000,
  columns: 1000,
  items: 10_000_000,
  strata: 100_000,
  /** JSON and YAML are parsed whole, where other formats are streamed. */
  jsonCharacters: 200_000_000,
  yamlCharacters: 10_000_000,
  workbookBytes: 50_000_000,
  parquetGroupBytes: 1_000_000_000,
  /** Of the items taken from one corpus. */
  heldCharacters: 500_000_000,
  documentCharacters: 100_000_000,
  pdfBytes: 200_000_000,
  ragTokens: { min: 256, max: 1_000_000 },
  /** Over all the payloads of one workload, at all its lengths: about a gigabyte of requests. */
  workloadTokens: 250_000_000,
} as const;

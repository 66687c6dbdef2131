/** Something that limits trust in a result. The message gives the symptom, the likely cause and what to try. */
export interface Warning {
  code: string;
  message: string;
  /** The id of the cell that it concerns, when it concerns only one. */
  cell?: string;
}

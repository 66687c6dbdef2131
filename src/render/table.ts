/** Figures laid out once, as plain unescaped strings, for the terminal, Markdown and HTML to render. */
export interface Table {
  title: string;
  columns: string[];
  /** A cell may hold several lines. */
  rows: string[][];
  notes?: string[];
  /** The indexes of the rows that are marked as bad news. */
  flagged?: number[];
  /** Its cells are to be pasted, so a terminal prints them whole, one below another. */
  verbatim?: boolean;
  /** Left off the terminal. */
  detail?: boolean;
  /** The title of the page's section that it stands in. */
  section?: string;
  /** The groups whose scorecards it replaces. */
  standsFor?: string[];
}

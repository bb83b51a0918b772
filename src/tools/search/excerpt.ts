/** The UTF-8 of whole lines, of a file or of a document's page. The bytes last only until the next read. */
export interface Excerpt {
  bytes: Buffer;
  firstLine: number;
  /** Where its bytes stand in the file, while that has this stamp. */
  origin?: { offset: number; stamp: number };
  page?: number;
  /** What a reader calls that page, if not `page N`: `slide 3`, `sheet "Costs"`. */
  label?: string;
}

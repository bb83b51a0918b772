/** One kind of file. */
export interface Format {
  /** For messages. */
  name: string;
  kind: 'text' | 'document' | 'image' | 'binary';
  /** If it has any, no file by another name is of this format. */
  extensions?: readonly string[];
  /** Without it, the name decides. */
  mimeType?: string;
  /** Whether a file that starts with these bytes is one. */
  matches(start: Buffer): boolean;
  /** Of a document: whether its pages have numbers that a reader knows. */
  isPaged?: boolean;
  /** Of a document: the text of each page. It runs in a worker with limits, and imports its library itself. */
  pages?(bytes: Uint8Array): AsyncIterable<string>;
}

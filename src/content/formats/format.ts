/** A page, slide or sheet. A document that has none of these is one page. */
export interface Page {
  text: string;
  /** Of a sheet. */
  name?: string;
  /** What the page has and its text does not. */
  lacks?: ('scanned or drawn text' | 'pictures' | 'characters that their font does not identify' | 'damaged content')[];
  /** Of an archive's listing: the member that each line names. A client is shown only the lines that it may know of. */
  members?: string[];
}

/** Rows of red, green, blue and alpha bytes. */
export interface Pixels {
  data: Uint8Array;
  width: number;
  height: number;
}

/** A page as it looks. A damaged one has no pixels. */
export interface Drawing {
  number: number;
  pixels: Pixels | undefined;
}

export interface ReaderOptions {
  /** Whether a spreadsheet shows its formulas beside their values. */
  formulas: boolean;
  /** Takes a sentence for the reply, about what the text leaves out or how it marks something. */
  note(text: string): void;
  /** A reader may give a page that is not wanted with no text. */
  wants?(number: number): boolean;
}

/** One kind of file. A document's functions run in a worker with limits, and import their libraries themselves. */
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
  /** Of a binary format: a way to its content that works, if there is one. */
  advice?: string;
  /** Of a document: what its pages are called, if a reader knows them by number or name. */
  unit?: 'page' | 'slide' | 'sheet';
  /** Of a document: its text. */
  pages?(bytes: Uint8Array, options: ReaderOptions): AsyncIterable<Page>;
  /** Of a document whose pages can be drawn, and read one without the others: those that `choose` picks. */
  draw?(bytes: Uint8Array, choose: (count: number) => number[]): Promise<Drawing[]>;
  /** Of an archive: the content of the member with this name in its listing, if there is one. */
  unpack?(bytes: Uint8Array, name: string): Promise<Uint8Array | undefined>;
  /** Of a document of one page that can be edited: its bytes, changed so that it reads as `text`. */
  rewrite?(bytes: Uint8Array, text: string): Promise<Uint8Array>;
}

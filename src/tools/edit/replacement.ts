export interface Replacement {
  oldText: string;
  newText: string;
  all?: boolean;
  wholeWord?: boolean;
  /** `oldText` is a regex, and `newText` may name its groups. */
  regex?: boolean;
  /** For one of a glob's files, which need not match. */
  optional?: boolean;
  hunk?: Hunk;
}

/** Where a hunk of a patch goes. It is made of whole lines. */
export interface Hunk {
  /** Of several matches, the one on this line is meant. */
  line?: number;
  /** Lines that stand above it, such as those of its class and its function. */
  anchors?: string[];
  endsFile: boolean;
  /** Whether it says that a last line has no ending. */
  statesEnding: boolean;
}

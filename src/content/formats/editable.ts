import type { Format } from './format.ts';

/** What a format with `rewrite` may say of the parts of its text that the reader makes, and the file does not hold. */
export interface EditableFormat extends Format {
  /** Finds whole lines of that kind, with the flags `gm`. An edit that also matches elsewhere leaves them alone. */
  generatedLine?: RegExp;
  /** A text without them. A rewritten document must read as was asked, once both texts have been through this. */
  withoutDerived?(text: string): string;
}

const anyEnding = /\r\n|\n/g;

/** A text with every line ending read as `\n`, and the way back to offsets in the text itself. */
export class UnifiedText {
  readonly text: string;
  /** The offsets in `text` of the line feeds that lost a carriage return. */
  readonly #shortened: number[] = [];
  /** Old Macs end lines with a carriage return alone. */
  readonly #isCrOnly: boolean;

  constructor(readonly original: string) {
    this.#isCrOnly = !original.includes('\n') && original.includes('\r');
    for (let at = original.indexOf('\r\n'); at !== -1; at = original.indexOf('\r\n', at + 2))
      this.#shortened.push(at - this.#shortened.length);
    this.text = this.#isCrOnly ? original.replaceAll('\r', '\n') : original.replaceAll('\r\n', '\n');
  }

  originalOffset(offset: number): number {
    let [low, high] = [0, this.#shortened.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#shortened[middle]! < offset) low = middle + 1;
      else high = middle;
    }
    return offset + low;
  }

  /** `replacement` with the line endings of the stretch of the original that it replaces, or of its neighbours. */
  withEndingsOf(start: number, end: number, replacement: string): string {
    if (this.#isCrOnly) return replacement.replace(anyEnding, '\r');
    if (this.#shortened.length === 0 || !replacement.includes('\n')) return replacement;
    const replaced = this.original.slice(start, end);
    const endings = replaced.match(anyEnding) ?? [this.#endingNear(end)];
    const [oldLines, newLines] = [replaced.split(anyEnding), replacement.split(anyEnding)];
    let sharedLines = 0;
    while (sharedLines < endings.length && oldLines[sharedLines] === newLines[sharedLines]) sharedLines++;

    // The lines that the two share at the start pair up from there, and the others from the end.
    const added = newLines.length - oldLines.length;
    let count = 0;
    return replacement.replace(anyEnding, (typed) => {
      const line = count++;
      const paired = line < sharedLines ? line : Math.max(sharedLines, line - added);
      return typed === '\n' ? endings[Math.min(paired, endings.length - 1)]! : typed;
    });
  }

  #endingNear(offset: number): string {
    const next = this.original.indexOf('\n', offset);
    const feed = next === -1 ? this.original.lastIndexOf('\n') : next;
    return this.original[feed - 1] === '\r' ? '\r\n' : '\n';
  }
}

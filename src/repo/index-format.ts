// The index file, as gitformat-index(5) describes it.

const headerBytes = 12;
/** Offsets in an entry. The rest of its first 40 bytes is what git remembers of the file's status. */
const [modeAt, idAt] = [24, 40];
const [assumeValid, extended, stageBits, nameBits] = [0x8000, 0x4000, 0x3000, 0x0fff];
const [skipWorkTree, intentToAdd] = [0x4000, 0x2000];
const submoduleMode = 0o160000;
/** As many entries are compared at once. */
const run = 64;

/** An index in the place of git's listing of it, which takes ten times as long. Names have a character for each byte. */
export class IndexFile {
  readonly length: number;
  /** Where each entry starts, and where the last ends. */
  readonly #starts: Uint32Array;
  /** The entries with a stage or a flag. */
  readonly #flagged: number[] = [];
  /** Only for version 4, in which each name is stored as a change of the one before. */
  readonly #names: string[] | undefined;
  readonly #flagsAt: number;
  #resolveUndo: Buffer | undefined;

  private constructor(
    private readonly bytes: Buffer,
    idBytes: number,
  ) {
    this.length = bytes.readUInt32BE(8);
    this.#starts = new Uint32Array(this.length + 1);
    this.#flagsAt = idAt + idBytes;
    this.#names = bytes[7] === 4 ? [] : undefined;
  }

  /** Gives nothing for what only git can read: a split or sparse index, a later version, or a damaged file. */
  static parse(bytes: Buffer, idBytes: number): IndexFile | undefined {
    const end = bytes.length - idBytes;
    if (end < headerBytes || bytes.toString('latin1', 0, 4) !== 'DIRC') return undefined;
    if (![2, 3, 4].includes(bytes.readUInt32BE(4)) || bytes.readUInt32BE(8) > end / idAt) return undefined;
    const index = new IndexFile(bytes, idBytes);
    let at = index.#findEntries(end);
    // An extension may be skipped if its name starts with a capital.
    while (at + 8 <= end && bytes[at]! >= 0x41 && bytes[at]! <= 0x5a) {
      const next = at + 8 + bytes.readUInt32BE(at + 4);
      if (bytes.toString('latin1', at, at + 4) === 'REUC') index.#resolveUndo = bytes.subarray(at + 8, next);
      at = next;
    }
    return at === end ? index : undefined;
  }

  /** Gives where they end. */
  #findEntries(end: number): number {
    const { bytes, length } = this;
    const [starts, flagsAt, names] = [this.#starts, this.#flagsAt, this.#names];
    let at = headerBytes;
    for (let entry = 0; entry < length; entry++) {
      if (at + flagsAt + 4 > end) return Infinity;
      starts[entry] = at;
      const flags = (bytes[at + flagsAt]! << 8) | bytes[at + flagsAt + 1]!;
      if (flags > nameBits) this.#flagged.push(entry);
      let nameAt = this.#nameAt(at);
      if (names) {
        let dropped = bytes[nameAt]! & 0x7f;
        while (bytes[nameAt++]! & 0x80) dropped = (dropped + 1) * 0x80 + (bytes[nameAt]! & 0x7f);
        const [previous, nameEnd] = [names.at(-1) ?? '', bytes.indexOf(0, nameAt)];
        if (nameEnd === -1 || dropped > previous.length) return Infinity;
        names.push(previous.slice(0, previous.length - dropped) + bytes.toString('latin1', nameAt, nameEnd));
        at = nameEnd + 1;
      } else {
        const nameEnd = this.#nameEnd(at);
        if (bytes[nameEnd] !== 0) return Infinity;
        at += (nameEnd - at + 8) & ~7;
      }
    }
    return (starts[length] = at);
  }

  #moreFlags(at: number): number {
    return (this.bytes[at + this.#flagsAt]! << 8) & extended ? this.bytes.readUInt16BE(at + this.#flagsAt + 2) : 0;
  }

  #nameAt(at: number): number {
    return at + this.#flagsAt + ((this.bytes[at + this.#flagsAt]! << 8) & extended ? 4 : 2);
  }

  #nameEnd(at: number): number {
    const length = ((this.bytes[at + this.#flagsAt]! << 8) | this.bytes[at + this.#flagsAt + 1]!) & nameBits;
    return length < nameBits ? this.#nameAt(at) + length : this.bytes.indexOf(0, this.#nameAt(at));
  }

  #name(entry: number): string {
    const at = this.#starts[entry]!;
    return this.#names?.[entry] ?? this.bytes.toString('latin1', this.#nameAt(at), this.#nameEnd(at));
  }

  #mode(entry: number): number {
    return this.bytes.readUInt32BE(this.#starts[entry]! + modeAt);
  }

  #stage(entry: number): number {
    return (this.bytes.readUInt16BE(this.#starts[entry]! + this.#flagsAt) & stageBits) >> 12;
  }

  /** As `ls-files --stage -v` has it, but with the tag N for an intent to add. */
  #line(entry: number): string {
    const at = this.#starts[entry]!;
    const [stage, more] = [this.#stage(entry), this.#moreFlags(at)];
    const letter = stage > 0 ? 'M' : more & skipWorkTree ? 'S' : 'H';
    const isAssumed = this.bytes.readUInt16BE(at + this.#flagsAt) & assumeValid;
    const tag = more & intentToAdd ? 'N' : isAssumed ? letter.toLowerCase() : letter;
    const id = this.bytes.toString('hex', at + idAt, at + this.#flagsAt);
    return `${tag} ${this.#mode(entry).toString(8).padStart(6, '0')} ${id} ${stage}\t${this.#name(entry)}`;
  }

  lines(): string[] {
    return Array.from({ length: this.length }, (_, entry) => this.#line(entry));
  }

  /** The stages of the conflicts that have been resolved, as `ls-files --resolve-undo` has them. */
  resolvedLines(): string[] {
    const text = this.#resolveUndo?.toString('latin1') ?? '';
    const header = /([^\0]+)\0(\d+)\0(\d+)\0(\d+)\0/y;
    const lines: string[] = [];
    for (let match = header.exec(text); match; match = header.exec(text)) {
      for (const stage of [1, 2, 3].filter((each) => match[each + 1] !== '0')) {
        const id = this.#resolveUndo!.toString('hex', header.lastIndex, (header.lastIndex += this.#flagsAt - idAt));
        lines.push(`${match[stage + 1]} ${id} ${stage}\t${match[1]}`);
      }
    }
    return lines;
  }

  /** The lines whose tag is not H. */
  flaggedLines(): string[] {
    return this.#flagged.map((entry) => this.#line(entry));
  }

  /** The lines of some paths, found by halving. */
  linesAt(rawPaths: Iterable<string>): string[] {
    const lines: string[] = [];
    for (const name of [...rawPaths].toSorted()) {
      let low = 0;
      for (let high = this.length; low < high;) {
        const middle = (low + high) >>> 1;
        if (this.#name(middle) < name) low = middle + 1;
        else high = middle;
      }
      while (low < this.length && this.#name(low) === name) lines.push(this.#line(low++));
    }
    return lines;
  }

  /** An unmerged path comes once. */
  names(): string[] {
    const names = this.#names ?? Array.from({ length: this.length }, (_, entry) => this.#name(entry));
    return names.filter((name, entry) => name !== names[entry - 1]);
  }

  /** Each name is followed by a 0. */
  byteOfName(entry: number, offset: number): number {
    if (this.#names) return this.#names[entry]!.charCodeAt(offset) || 0;
    return this.bytes[this.#nameAt(this.#starts[entry]!) + offset]!;
  }

  hasSameNames(other: IndexFile): boolean {
    if (this.length !== other.length) return false;
    const [mine, others] = this.linesUnlike(other).map((lines) => lines.map(rawPath).join('\0'));
    return mine === others;
  }

  submoduleNames(): string[] {
    const names: string[] = [];
    for (let entry = 0; entry < this.length; entry++)
      if (this.#mode(entry) === submoduleMode) names.push(this.#name(entry));
    return names;
  }

  /** The lines of both, without the merged paths that are alike in both. */
  linesUnlike(other: IndexFile): [mine: string[], others: string[]] {
    const [mine, others]: [string[], string[]] = [[], []];
    // The stages of a path must stay together.
    const maySkip = !this.#flagged.some((entry) => this.#stage(entry) > 0) && !this.#names === !other.#names;
    for (let a = 0, b = 0; a < this.length || b < other.length;) {
      const name = a < this.length ? this.#name(a) : undefined;
      const otherName = b < other.length ? other.#name(b) : undefined;
      if (name === otherName && this.#isAlike(a, other, b)) {
        a++;
        b++;
        // After equal names, equal bytes are equal entries in version 4 too.
        if (maySkip && a % 8 === 0) for (; this.#hasSameRun(a, other, b); b += run) a += run;
      } else if (otherName === undefined || (name !== undefined && name <= otherName)) mine.push(this.#line(a++));
      else others.push(other.#line(b++));
    }
    return [mine, others];
  }

  #isAlike(a: number, other: IndexFile, b: number): boolean {
    if (this.#stage(a) > 0 || this.#mode(a) !== other.#mode(b)) return false;
    const [at, otherAt] = [this.#starts[a]!, other.#starts[b]!];
    for (let offset = idAt, end = this.#nameAt(at) - at; offset < end; offset++)
      if (this.bytes[at + offset] !== other.bytes[otherAt + offset]) return false;
    return true;
  }

  #hasSameRun(a: number, other: IndexFile, b: number): boolean {
    if (a + run > this.length || b + run > other.length) return false;
    const [mine, others] = [this.#starts, other.#starts];
    return this.bytes.compare(other.bytes, others[b], others[b + run], mine[a], mine[a + run]) === 0;
  }
}

export function rawPath(entry: string): string {
  return entry.slice(entry.indexOf('\t') + 1);
}

export function encodeName(name: string): string {
  return Buffer.from(name).toString('latin1');
}

export function decodeName(raw: string): string {
  return /[\x80-\xff]/.test(raw) ? Buffer.from(raw, 'latin1').toString() : raw;
}

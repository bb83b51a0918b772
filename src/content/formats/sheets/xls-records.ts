import { damaged } from '../shared/refusals.ts';

const continuation = 0x3c;

/** A record of BIFF8, the format of Excel 97-2003, with the records that continue it. It is read from start to end. */
export class BiffRecord {
  #piece = 0;
  #at = 0;

  constructor(
    readonly type: number,
    readonly pieces: Buffer[],
  ) {}

  get data(): Buffer {
    return this.pieces[0]!;
  }

  get isAtEnd(): boolean {
    return this.#piece >= this.pieces.length - 1 && this.#at >= this.pieces.at(-1)!.length;
  }

  bytes(length: number): Buffer {
    const taken = this.#current().subarray(this.#at, this.#at + length);
    this.#at += taken.length;
    return taken.length < length ? Buffer.concat([taken, this.#next().bytes(length - taken.length)]) : taken;
  }

  skip(length: number): this {
    this.bytes(length);
    return this;
  }

  uint(length: 1 | 2 | 4): number {
    return this.bytes(length).readUIntLE(0, length);
  }

  /** A string that starts with its flags. Where it goes on in the next record, they are given again. */
  characters(count: number, flags = this.uint(1)): string {
    const width = flags & 1 ? 2 : 1;
    const here = Math.min(count, Math.floor((this.#current().length - this.#at) / width));
    const text = this.bytes(here * width).toString(width === 2 ? 'utf16le' : 'latin1');
    return here < count ? text + this.#next().characters(count - here) : text;
  }

  string(lengthBytes: 1 | 2): string {
    const count = this.uint(lengthBytes);
    return count === 0 && this.isAtEnd ? '' : this.characters(count);
  }

  #current(): Buffer {
    return this.pieces[this.#piece]!;
  }

  #next(): this {
    if (++this.#piece >= this.pieces.length) throw damaged('a record is cut short');
    this.#at = 0;
    return this;
  }
}

const [beginning, ending] = [0x809, 0xa];

/** The records of the workbook's globals, or of one sheet. A chart inside it is given by its first record alone. */
export function* recordsFrom(stream: Buffer, position: number): Generator<BiffRecord> {
  const take = (): Buffer => {
    const end = position + 4 > stream.length ? Infinity : position + 4 + stream.readUInt16LE(position + 2);
    if (end > stream.length) throw damaged('it is cut short');
    return stream.subarray(position + 4, (position = end));
  };
  const typeAhead = (): number => (position + 2 <= stream.length ? stream.readUInt16LE(position) : 0);
  if (typeAhead() !== beginning) throw damaged('a sheet is not where it should be');
  let depth = 0;
  do {
    const record = new BiffRecord(typeAhead(), [take()]);
    while (typeAhead() === continuation) record.pieces.push(take());
    if (depth <= 1) yield record;
    depth += Number(record.type === beginning) - Number(record.type === ending);
  } while (depth > 0);
}

const errors: Record<number, string> = {
  0: '#NULL!',
  7: '#DIV/0!',
  15: '#VALUE!',
  23: '#REF!',
  29: '#NAME?',
  36: '#NUM!',
  42: '#N/A',
};

export const errorText = (code: number): string => errors[code] ?? '#N/A';
export const booleanText = (value: number): string => (value ? 'TRUE' : 'FALSE');

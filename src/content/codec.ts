import { invalidRequest, type ScopeError } from '../base/errors.ts';
import { abridge } from '../base/text.ts';

/** How one file's bytes stand for text. */
export interface Codec {
  name: string;
  /** The byte order mark before the text, or no bytes. */
  bom: Buffer;
  /** A line feed. Its length is that of a code unit. */
  newline: Buffer;
  /** Whether nothing but the default says that the file is UTF-8. */
  assumed: boolean;
  decode(bytes: Buffer): string;
  /** Throws for text that the encoding cannot hold. */
  encode(text: string): Buffer;
}

const noBytes = Buffer.alloc(0);

export const utf8: Codec = {
  name: 'utf-8',
  bom: noBytes,
  newline: Buffer.from('\n'),
  assumed: true,
  decode: (bytes) => bytes.toString(),
  encode: (text) => Buffer.from(requireWellFormed(text)),
};

/** Half of a surrogate pair, which JSON can carry, is no character. */
export function requireWellFormed(text: string): string {
  if (!text.isWellFormed()) throw cannotHold('Unicode text', /\p{Surrogate}/u.exec(text)![0]);
  return text;
}

/** The codec of a file that starts with these bytes: by its byte order mark, else as named, else UTF-8. */
export function codecFor(start: Buffer, named?: string): Codec {
  const bom = bomOf(start);
  if (bom) return { ...namedCodec(bom.encoding), bom: bom.bytes };
  return named === undefined ? utf8 : { ...namedCodec(named), bom: noBytes };
}

/** A codec for writing a whole file. UTF-16 and UTF-32 get a byte order mark, or the file would not read back. */
export function namedCodec(typed: string): Codec {
  const name = typed
    .toLowerCase()
    .replace(/^utf[-_]?(8|16|32)[-_]?/, 'utf-$1')
    .replace(/^utf-(16|32)$/, 'utf-$1le');
  if (name === 'utf-8') return { ...utf8, assumed: false };
  // Loaded on first use, and without a wait, since the index reads files in one go.
  const iconv = require('iconv-lite') as typeof import('iconv-lite');
  // iconv-lite also knows encodings in which a line cannot be found, or read on its own.
  if (!iconv.encodingExists(name) || /^(hex|base64|utf.?7|unicode.*7)/.test(name)) {
    throw invalidRequest(
      `"${abridge(typed, 40)}" is not a known text encoding. Use a name such as utf-8, utf-16le, windows-1252, shift_jis, euc-kr or gbk.`,
    );
  }
  const decode = (bytes: Buffer): string => iconv.decode(bytes, name, { stripBOM: false });
  const convert = (text: string): Buffer => iconv.encode(text, name, { addBOM: false });
  const newline = convert('\n');
  return {
    name,
    bom: newline.length > 1 ? convert('\ufeff') : noBytes,
    newline,
    assumed: false,
    decode,
    encode(text) {
      const bytes = convert(text);
      // What it cannot encode, iconv-lite turns into `?` without a word.
      if (decode(bytes) !== text)
        throw cannotHold(name, Array.from(new Set(text)).find((each) => decode(convert(each)) !== each) ?? text);
      return bytes;
    },
  };
}

function cannotHold(encoding: string, character: string): ScopeError {
  const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
  return invalidRequest(
    `${encoding} cannot hold the character U+${code}, so nothing was written. Use another character, or another \`encoding\`.`,
  );
}

/** Whether a character starts at `offset` of some bytes that begin with a whole one. */
export function startsCharacter(codec: Codec, bytes: Buffer, offset: number): boolean {
  if (offset % codec.newline.length !== 0) return false;
  const before = codec.decode(bytes.subarray(0, offset));
  const after = codec.decode(bytes.subarray(offset, offset + 4));
  return !/[\ud800-\udbff]$/.test(before.slice(-1)) && before + after === codec.decode(bytes.subarray(0, offset + 4));
}

export interface Bom {
  encoding: 'utf-8' | 'utf-16le' | 'utf-16be' | 'utf-32le' | 'utf-32be';
  bytes: Buffer;
}

/** UTF-32LE stands before UTF-16LE, whose mark starts its own. */
const boms: readonly Bom[] = [
  { encoding: 'utf-8', bytes: Buffer.of(0xef, 0xbb, 0xbf) },
  { encoding: 'utf-32le', bytes: Buffer.of(0xff, 0xfe, 0, 0) },
  { encoding: 'utf-32be', bytes: Buffer.of(0, 0, 0xfe, 0xff) },
  { encoding: 'utf-16le', bytes: Buffer.of(0xff, 0xfe) },
  { encoding: 'utf-16be', bytes: Buffer.of(0xfe, 0xff) },
];

/** The byte order mark that a file starts with: the only sign of an encoding that scopefs acts on. */
export function bomOf(start: Uint8Array): Bom | undefined {
  const first = start[0] ?? 1;
  if (first !== 0 && first < 0xef) return undefined;
  return boms.find(({ bytes }) => bytes.every((byte, index) => start[index] === byte));
}

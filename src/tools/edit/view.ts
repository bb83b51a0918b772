import { isUtf8 } from 'node:buffer';
import { invalidRequest, notSupported } from '../../base/errors.ts';
import { codecFor, requireWellFormed, startsCharacter, type Codec } from '../../content/codec.ts';
import { formatOf } from '../../content/formats/index.ts';

/**
 * A file as a string of its code units, which turns back into the very same bytes. For UTF-8 and the legacy
 * encodings a unit is a byte, so those that do not decode, or decode like others, come through an edit unharmed.
 */
export interface TextView {
  units: string;
  /** A caller's text as units. Throws if the encoding cannot hold it. */
  toUnits(text: string): string;
  toText(units: string): string;
  toBytes(units: string): Buffer;
  /** How many of some units, from an offset on, read as this text. */
  lengthOf(text: string, units: string, from: number): number;
  /** In Shift_JIS and its kin, the second byte of a character can equal an ASCII one. */
  startsCharacter(units: string, offset: number): boolean;
  /** Throws if that cannot be told, for want of the file's encoding. */
  requireClearStart?(units: string, offset: number): void;
}

export const writeTextBeside = 'Write the new text to a .md or .txt file beside it.';

export function viewOf(file: string, bytes: Buffer, encoding: string | undefined): TextView {
  if (formatOf(file, bytes, encoding).kind !== 'text') {
    throw notSupported('This is a binary file, or UTF-16 with no byte order mark. If it is text, name its `encoding`.');
  }
  const codec = codecFor(bytes, encoding);
  const body = bytes.subarray(codec.bom.length);
  return codec.newline.length === 1 ? byteView(codec, body) : wideView(codec, body);
}

/** Text beyond ASCII, added as UTF-8 to a file that is not, would leave it in two encodings. */
export function requireKnownEncoding(codec: Codec, bytes: Buffer, text: string): void {
  if (!codec.assumed || Buffer.byteLength(text) === text.length || isUtf8(bytes)) return;
  throw invalidRequest(
    'The file is not UTF-8, and the text is not plain ASCII. Name the `encoding` of the file, such as windows-1252 or shift_jis.',
  );
}

function byteView(codec: Codec, body: Buffer): TextView {
  const asBytes = (units: string): Buffer => Buffer.from(units, 'latin1');
  // Judged once, and not again for each edit.
  const isValidUtf8 = codec.name === 'utf-8' && isUtf8(body);
  const judged = { ...codec, assumed: codec.assumed && !isValidUtf8 };
  return {
    units: body.toString('latin1'),
    toUnits(text) {
      requireKnownEncoding(judged, body, text);
      return codec.encode(text).toString('latin1');
    },
    toText: (units) => codec.decode(asBytes(units)),
    toBytes: (units) => asBytes(codec.bom.toString('latin1') + units),
    lengthOf(text, units, from) {
      if (isValidUtf8) return Buffer.byteLength(text);
      // Bytes that do not decode cannot be counted from the text, so this finds the most that give no more than it.
      const bytes = asBytes(units.slice(from, from + 4 * text.length));
      let [low, high] = [0, bytes.length];
      while (low < high) {
        const middle = (low + high + 1) >>> 1;
        if (codec.decode(bytes.subarray(0, middle)).length <= text.length) low = middle;
        else high = middle - 1;
      }
      if (codec.decode(bytes.subarray(0, low)) === text) return low;
      throw notSupported(`A regex cannot be placed safely in this ${codec.name} text. Edit it without \`regex\`.`);
    },
    requireClearStart(units, offset) {
      if (judged.assumed && /^[\x81-\xfc][@-~]$/.test(units.slice(Math.max(0, offset - 1), offset + 1)))
        throw invalidRequest(
          'The file is not UTF-8, and a match may start within a character. Name the `encoding` of the file, such as windows-1252 or shift_jis.',
        );
    },
    startsCharacter(units, offset) {
      if (codec.name === 'utf-8') return true;
      // No byte below the digits is ever part of a longer character.
      let start = offset;
      while (start > 0 && units[start - 1]! >= '0') start--;
      return startsCharacter(codec, asBytes(units.slice(start, offset + 4)), offset - start);
    },
  };
}

function wideView(codec: Codec, body: Buffer): TextView {
  const units = codec.decode(body);
  if (!codec.encode(units).equals(body)) {
    throw notSupported(`The file is not valid ${codec.name}, so an edit could damage it. Replace it with write.`);
  }
  return {
    units,
    toUnits: requireWellFormed,
    toText: (text) => text,
    lengthOf: (text) => text.length,
    toBytes: (text) => Buffer.concat([codec.bom, codec.encode(text)]),
    startsCharacter: () => true,
  };
}

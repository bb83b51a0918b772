import { LRUCache } from 'lru-cache';
import { invalidRequest } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import type { Runtime } from '../../base/runtime.ts';
import type { Pace } from '../../base/scheduling.ts';
import { plural } from '../../base/text.ts';
import type { Codec } from '../../content/codec.ts';
import { endsLinesWithCr, skipLines, startOfTail, withLineFeeds, type ByteSource } from '../../content/lines.ts';
import { readPage, type TextPage } from './page.ts';

/** A place in a text. The number of a line found from the end is not known. */
export interface TextPosition {
  byte: number;
  line?: number;
}

export interface ExcerptRequest {
  /** A line, from 1, or counted from the end when negative; or where an earlier excerpt ended. */
  from: number | TextPosition;
  mostLines: number;
  numbered: boolean;
  budget: number;
  runtime: Runtime;
}

export interface LineExcerpt {
  page: TextPage;
  /** The page's text, numbered if that was asked for. */
  text: string;
  firstLine?: number;
  /** Absent at the end of the text. */
  next?: TextPosition;
  /** Of the whole text, if this is not its end and it is not too large to count. */
  totalLines?: number;
}

const numberWidth = '1234567\t'.length;
/** Where the last excerpt of each large text started, so that paging by `offset` is linear too. */
const createLastStarts = (): LRUCache<string, Required<TextPosition>> => new LRUCache({ max: 64 });

/** `key` names this text in this version. */
export async function readExcerpt(
  stored: ByteSource,
  codec: Codec,
  key: string,
  request: ExcerptRequest,
  pace: Pace,
): Promise<LineExcerpt> {
  const { from, mostLines, numbered, budget } = request;
  const source = endsLinesWithCr(stored.read(0, limits.sniffedBytes), codec) ? withLineFeeds(stored, codec) : stored;
  const { byte, line } =
    from === 1
      ? topOf(codec)
      : typeof from === 'number'
        ? await findLine(source, codec, from, { ...request, key }, pace)
        : from;
  const bytesPerLine = numbered ? Math.max(numberWidth, String(line).length + 2) : 0;
  const page = readPage(source, codec, { start: byte, mostLines, budget, bytesPerLine });
  const asStored = source === stored ? page.text : codec.decode(stored.read(byte, page.end - byte)).toWellFormed();
  let number = line!;
  const isCut = page.end < source.size && page.end > byte;
  const isCounted = isCut && source.size <= limits.countedBytes;
  return {
    page,
    text: numbered ? page.text.replace(/[^\n]*\n|[^\n]+/g, (text) => `${number++}\t${text}`) : asStored,
    firstLine: line,
    totalLines: isCounted ? await countLines(source, codec, key, request.runtime, pace) : undefined,
    next: isCut ? { byte: page.end, line: line && line + page.lines } : undefined,
  };
}

const createLineCounts = (): LRUCache<string, number> => new LRUCache({ max: 64 });

async function countLines(
  source: ByteSource,
  codec: Codec,
  key: string,
  runtime: Runtime,
  pace: Pace,
): Promise<number> {
  const counts = runtime.service(createLineCounts);
  if (counts.has(key)) return counts.get(key)!;
  const { byte, passed } = await skipLines(source, codec, { from: 0, to: source.size }, Infinity, pace);
  const count = passed + Number(byte < source.size);
  counts.set(key, count);
  return count;
}

function topOf(codec: Codec): Required<TextPosition> {
  return { byte: codec.bom.length, line: 1 };
}

async function findLine(
  source: ByteSource,
  codec: Codec,
  line: number,
  { numbered, runtime, key }: ExcerptRequest & { key: string },
  pace: Pace,
): Promise<TextPosition> {
  const top = topOf(codec);
  const isLarge = source.size > limits.hashedBytes;
  if (line < 0) {
    const byte = await startOfTail(source, codec, -line, pace);
    if (isLarge && !numbered) return { byte };
    return { byte, line: 1 + (await skipLines(source, codec, { from: top.byte, to: byte }, Infinity, pace)).passed };
  }

  const lastStarts = runtime.service(createLastStarts);
  const last = lastStarts.get(key);
  const from = last && last.line <= line ? last : top;
  const { byte, passed } = await skipLines(source, codec, { from: from.byte, to: source.size }, line - from.line, pace);
  const total = from.line + passed - (byte < source.size ? 0 : 1);
  if (total < line)
    throw invalidRequest(
      `There is no line ${line}: the file has ${plural(total, 'line')}. Ask for an earlier one, or a negative \`offset\` for the end.`,
    );
  if (isLarge) lastStarts.set(key, { byte, line });
  return { byte, line };
}

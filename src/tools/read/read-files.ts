import { invalidRequest, ScopeError, toScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { cutToBytes } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';
import {
  readFile,
  type DocumentRequest,
  type Media,
  type Metadata,
  type Reading,
  type ReadRequest,
} from './read-file.ts';

/** A file, and which part of it is still to be read. */
export interface Wanted extends Pick<ReadRequest, 'from'> {
  version?: string;
  typed: string;
  /** The lines left of a range in the path, after which reading stops. */
  rangeLeft?: number;
}

export interface FileResult {
  path: string;
  content?: string;
  lines?: Reading['lines'];
  more?: boolean;
  total_lines?: number;
  note?: string;
  metadata?: Metadata;
  error?: ScopeError;
}

export interface Options
  extends DocumentRequest, Pick<ReadRequest, 'encoding' | 'numbered' | 'budget' | 'signal' | 'runtime'> {
  limit?: number;
}

export interface Readings {
  files: FileResult[];
  media: Media[];
  unfinished: Wanted[];
}

interface Share {
  result: FileResult;
  media?: Reading['media'];
  rest?: Wanted;
  bytes: number;
}

/** The room for the line over a file's text, without its path. */
export const headingBytes = 220;
const leastTextBytes = 200;
const noMedia = { mediaBudget: 0, pictureBudget: 0 };

/** Splits a line range from a path, also as compilers and links write it, unless a file has that very name. */
export function wantedFile(guard: Guard, typed: string, offset: number | undefined): Wanted {
  const [, name, first, dash, last] =
    /^(.+?)(?::|#L)([1-9]\d*)(?:[:C]\d+)?(?:(-)(?:L?(\d+)(?:[:C]\d+)?)?)?:?$/s.exec(typed) ?? [];
  if (name === undefined || guard.probe((silent) => silent.readable(typed).stat())) return { typed, from: offset || 1 };
  if (offset) throw invalidRequest('A line range in the path cannot go with `offset`. Keep one of them.');
  const rangeLeft = dash && !last ? Infinity : Number(last ?? first) - Number(first) + 1;
  if (rangeLeft < 1) throw invalidRequest(`The range ${first}-${last} ends before it starts. Write it as FROM-TO.`);
  return { typed: name, from: Number(first), rangeLeft };
}

/** Reads files within one budget. Each gets an equal share, and what the short ones leave goes to the long ones. */
export async function readFiles(guard: Guard, wanted: readonly Wanted[], options: Options): Promise<Readings> {
  const budget = Math.min(options.budget, limits.uncutReadBytes);
  const now = wanted.slice(0, Math.max(1, Math.floor(budget / (headingBytes + leastTextBytes))));
  const shares: Share[] = [];
  const left = { audio: limits.mediaBytes, image: limits.pictureBytes };
  const mayBePicture = ({ typed }: Wanted): boolean => options.asImage || /\.(png|jpe?g|gif|webp)$/i.test(typed);
  for (const [at, each] of now.entries()) {
    const room = Math.floor((left.image * limits.picturesInReply) / limits.pictureBytes);
    const pictures = 1 + now.slice(at + 1).filter(mayBePicture).length;
    const media = { mediaBudget: left.audio, pictureBudget: left.image / Math.max(1, Math.min(pictures, room)) };
    const share = await readShare(guard, each, options, Math.floor(budget / now.length), media);
    for (const { type, data } of share.media ?? []) left[type] -= Buffer.byteLength(data, 'base64');
    shares.push(share);
  }

  const hungry =
    now.length === 1
      ? []
      : shares
          .filter(({ rest, result }) => rest && result.metadata!.encoding !== 'binary')
          .toSorted((a, b) => a.result.metadata!.size - b.result.metadata!.size);
  for (const [served, share] of hungry.entries()) {
    const spare = budget - shares.reduce((sum, each) => sum + each.bytes, 0);
    const index = shares.indexOf(share);
    shares[index] = await readShare(
      guard,
      now[index]!,
      options,
      share.bytes + Math.floor(spare / (hungry.length - served)),
      noMedia,
    );
  }

  const readings: Readings = { files: [], media: [], unfinished: [] };
  for (const { result, media, rest } of shares) {
    readings.files.push(result);
    if (media) readings.media.push(...media);
    if (rest) readings.unfinished.push(rest);
  }
  readings.unfinished.push(...wanted.slice(now.length));
  return readings;
}

async function readShare(
  guard: Guard,
  { typed, from, version, rangeLeft }: Wanted,
  options: Options,
  budget: number,
  mediaBudgets: typeof noMedia,
): Promise<Share> {
  let path: string | undefined;
  try {
    const target = guard.readable(typed);
    path = target.path;
    const heading = headingBytes + Buffer.byteLength(path);
    const { limit = Infinity } = options;
    const [mostLines, room] = [Math.min(rangeLeft ?? Infinity, limit), Math.max(0, budget - heading)];
    const request = { ...options, ...mediaBudgets, from, version, mostLines, budget: room };
    const { reading, metadata } = await readFile(guard, target, request);
    const { content, lines, note, next, media } = reading;
    const left = rangeLeft && rangeLeft - (reading.completedLines ?? 0);
    return {
      result: { path, content, lines, more: next !== undefined, total_lines: reading.totalLines, note, metadata },
      media,
      rest: next && left !== 0 ? { typed, from: next, version: metadata.version, rangeLeft: left } : undefined,
      bytes: heading + Buffer.byteLength(content) + Buffer.byteLength(note ?? ''),
    };
  } catch (thrown) {
    options.signal.throwIfAborted();
    const { code, message, details } = toScopeError(thrown);
    // Not every message names its file, and among several it must.
    const shown = path === undefined ? '' : guard.show(path);
    const named = cutToBytes(message.includes(shown) ? message : `${shown}: ${message}`, budget - 40);
    return {
      result: { path: path ?? typed, error: new ScopeError(code, named, details) },
      bytes: Buffer.byteLength(named) + 40,
    };
  }
}

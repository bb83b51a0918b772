import { explain, ScopeError } from '../base/errors.ts';
import { cutToBytes } from '../base/text.ts';
import type { Guard } from './guard.ts';
import { limits } from './limits.ts';
import { readFile, type FileReading, type ReadRequest } from './read-file.ts';
import { peek } from './real-path.ts';

/** A file, and which part of it is still to be read. */
export interface Wanted extends Pick<ReadRequest, 'from' | 'version'> {
  typed: string;
  /** The lines left of a range in the path, after which reading stops. */
  rangeLeft?: number;
}

export interface FileResult {
  path: string;
  content?: string;
  lines?: FileReading['lines'];
  more?: boolean;
  note?: string;
  metadata?: { mime_type: string; size: number; last_modified: string; version: string; encoding: string };
  error?: ScopeError;
}

interface Options extends Pick<ReadRequest, 'pages' | 'encoding' | 'numbered' | 'budget' | 'signal'> {
  limit?: number;
}

interface Share {
  result: FileResult;
  media?: FileReading['media'];
  rest?: Wanted;
  bytes: number;
}

/** The room for the line over a file's text, without its path. */
const headingBytes = 220;
const leastTextBytes = 200;

/** Splits a line range from a path, unless a file has that very name. */
export function wantedFile(guard: Guard, typed: string, offset: number | undefined): Wanted {
  const [, name, first, dash, last] = /^(.+):([1-9]\d*)(-)?(\d+)?$/s.exec(typed) ?? [];
  if (name === undefined || namesFile(guard, typed)) return { typed, from: offset || 1 };
  if (offset)
    throw new ScopeError('invalid_request', 'A line range in the path cannot go with `offset`. Keep one of them.');
  const rangeLeft = dash && !last ? Infinity : Number(last ?? first) - Number(first) + 1;
  if (rangeLeft < 1)
    throw new ScopeError('invalid_request', `The range ${first}-${last} ends before it starts. Write it as FROM-TO.`);
  return { typed: name, from: Number(first), rangeLeft };
}

function namesFile(guard: Guard, typed: string): boolean {
  try {
    return peek(guard.readable(typed).real) !== undefined;
  } catch {
    return false;
  }
}

/** Reads files within one budget. Each gets an equal share, and what the short ones leave goes to the long ones. */
export async function readFiles(
  guard: Guard,
  wanted: readonly Wanted[],
  options: Options,
): Promise<{ files: FileResult[]; media: NonNullable<Share['media']>[]; unfinished: Wanted[] }> {
  const budget = Math.min(options.budget, limits.uncutReadBytes);
  const now = wanted.slice(0, Math.max(1, Math.floor(budget / (headingBytes + leastTextBytes))));
  const shares: Share[] = [];
  let mediaBudget = limits.mediaBytes;
  for (const each of now) {
    const share = await readShare(guard, each, { ...options, budget: Math.floor(budget / now.length) }, mediaBudget);
    if (share.media) mediaBudget -= share.result.metadata!.size;
    shares.push(share);
  }

  const hungry =
    now.length === 1
      ? []
      : shares.filter((share) => share.rest).toSorted((a, b) => a.result.metadata!.size - b.result.metadata!.size);
  for (const [served, share] of hungry.entries()) {
    const spare = budget - shares.reduce((sum, each) => sum + each.bytes, 0);
    const index = shares.indexOf(share);
    shares[index] = await readShare(
      guard,
      now[index]!,
      { ...options, budget: share.bytes + Math.floor(spare / (hungry.length - served)) },
      0,
    );
  }
  return {
    files: shares.map((share) => share.result),
    media: shares.flatMap((share) => share.media ?? []),
    unfinished: [...shares.flatMap((share) => share.rest ?? []), ...wanted.slice(now.length)],
  };
}

async function readShare(
  guard: Guard,
  { typed, from, version, rangeLeft }: Wanted,
  options: Options,
  mediaBudget: number,
): Promise<Share> {
  let path = typed;
  try {
    path = guard.absolute(typed);
    const target = guard.readable(typed);
    const heading = headingBytes + Buffer.byteLength(guard.show(target.path));
    const mostLines = Math.min(rangeLeft ?? Infinity, options.limit ?? Infinity);
    const reading = await readFile(guard, target, {
      ...options,
      from,
      version,
      mostLines,
      mediaBudget,
      budget: Math.max(0, options.budget - heading),
    });
    const { content, lines, note, next, media } = reading;
    const metadata = {
      mime_type: reading.mimeType,
      size: reading.size,
      last_modified: reading.modified.toISOString(),
      version: reading.version,
      encoding: reading.encoding,
    };
    const left = rangeLeft && rangeLeft - (reading.completedLines ?? 0);
    return {
      result: { path: target.path, content, lines, more: next !== undefined, note, metadata },
      media,
      rest: next && left !== 0 ? { typed, from: next, version: reading.version, rangeLeft: left } : undefined,
      bytes: heading + Buffer.byteLength(content),
    };
  } catch (thrown) {
    options.signal.throwIfAborted();
    const { code, message, details } = explain(thrown);
    // Not every message names its file, and among several it must.
    const shown = path === typed ? typed : guard.show(path);
    const named = cutToBytes(message.includes(shown) ? message : `${shown}: ${message}`, options.budget - 40);
    return { result: { path, error: new ScopeError(code, named, details) }, bytes: Buffer.byteLength(named) + 40 };
  }
}

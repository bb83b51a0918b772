import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { invalidRequest, type ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { below, childOf, componentsOf, isWithin, resolveTyped, withSlashes } from '../base/paths.ts';
import { abridge, foldCase } from '../base/text.ts';
import { isSpecialOnWindows } from '../policy/names.ts';
import type { Root } from '../policy/rule.ts';
import { platform } from '../system/platform.ts';

export const longestName = 255;

function badPath(typed: string, fault: string): ScopeError {
  return invalidRequest(`The path ${JSON.stringify(abridge(typed, 200))} ${fault}.`);
}

/** A caller's path or `file://` URI as an absolute path that starts with a root's real name, if with any. No disk is read. */
export function parsePath(typed: string, roots: readonly Root[], home: string): string {
  const plain = /^file:\//i.test(typed) ? fromUri(typed) : typed;
  if (plain.length > limits.pathLength)
    throw badPath(typed, `is longer than ${limits.pathLength} characters. Shorten it`);
  if (plain.includes('\0') || !plain.isWellFormed()) throw badPath(typed, 'holds a NUL or half a character. Remove it');
  const absolute = resolveTyped(plain, roots[0]?.path ?? home, home);
  if (platform.isWindows && componentsOf(absolute).slice(1).some(isSpecialOnWindows)) {
    throw badPath(typed, 'names a device or a stream, or has a name that Windows would change. Use a plain name');
  }
  // Windows would call it missing.
  if (platform.isWindows && componentsOf(absolute).some((name) => name.length > longestName))
    throw badPath(typed, 'has a name too long for the file system. Shorten it');
  const linked = roots.find((root) => root.spelled !== root.path && isWithin(absolute, root.spelled));
  if (linked) return childOf(linked.path, below(absolute, linked.spelled));
  const folding = roots.filter((root) => platform.isWindows || root.ignoresCase);
  if (folding.length === 0) return absolute;
  const folded = foldCase(absolute);
  for (const root of folding) {
    const start = [root.spelled, root.path].find((each) => isWithin(folded, foldCase(each)));
    if (start) return path.join(root.path, ...componentsOf(absolute).slice(componentsOf(start).length));
  }
  return absolute;
}

function fromUri(uri: string): string {
  try {
    // A file URI has no query or fragment, so these belong to the name.
    return fileURLToPath(uri.replace(/[#?]/g, encodeURIComponent));
  } catch {
    throw badPath(uri, 'is not a local file:// URI. Write file:///absolute/path, with % as %25');
  }
}

export function toUri(absolute: string): string {
  return pathToFileURL(absolute).href;
}

/** The short form of a path for text, with `/` on every system. It is one line, and `parsePath` reads it back as the same path. */
export function showPath(absolute: string, roots: readonly Root[]): string {
  // A control character or a line separator, or a space at the end.
  if (/[^ -~\xa0-\u2027\u202a-\uffff]/.test(absolute) || absolute.trimEnd().length < absolute.length)
    return toUri(absolute);
  const first = roots[0]?.path;
  if (first === undefined || !isWithin(absolute, first)) return withSlashes(absolute);
  const relative = withSlashes(below(absolute, first)) || '.';
  return /^(~|file:|\s)/i.test(relative) ? `./${relative}` : relative;
}

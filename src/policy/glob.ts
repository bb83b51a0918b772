import picomatch from 'picomatch';
import { invalidRequest } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { limits } from '../base/limits.ts';
import { abridge } from '../base/text.ts';
import { platform } from '../system/platform.ts';
import { composed } from './names.ts';

/** Without `dot` a `*` skips hidden names, without `s` it stops at a newline, and without `posix` `[!x]` matches x. */
export const globOptions = { dot: true, flags: 's', posix: true, nonegate: true, windows: false } as const;

type NameTest = (name: string) => boolean;

/** Parentheses and brackets match themselves too, since `* (1).csv` and `[id]` are common names. */
export function nameTest(glob: string, extglob = /[?*+@!]\(/): NameTest {
  if (/^[\w.-]+$/.test(glob)) return (name) => name === glob;
  const withPlain = (signs: RegExp): RegExp => {
    const escaped = glob.replace(signs, (found) => (found.length === 1 ? `\\${found}` : found));
    return picomatch.makeRe(escaped, { ...globOptions, noextglob: true, fastpaths: false });
  };
  const regexes = lazy(() => [
    withPlain(/\\.|[()|+]/g),
    ...(glob.includes('[') ? [withPlain(/\\.|[()|+[\]]/g)] : []),
    ...(extglob.test(glob) ? [picomatch.makeRe(glob, globOptions)] : []),
  ]);
  return (name) => {
    for (const regex of regexes()) if (regex.test(name)) return true;
    return name === glob;
  };
}

function starsIn(text: string): number {
  return text.match(/\*+/g)?.length ?? 0;
}

/** Why a glob could make its regex backtrack for long, if it could. */
export function checkGlobCost(glob: string): string | undefined {
  if (glob.length > limits.globLength) return `is longer than ${limits.globLength} characters. Shorten it`;
  if (glob.split('{').length - 1 > limits.globGroups) return `has more than ${limits.globGroups} {…} groups. Use fewer`;
  let costliest = glob;
  for (let depth = 0; depth < limits.globGroups; depth++) {
    costliest = costliest.replace(/\{([^{}]*)\}/g, (_, choices: string) =>
      choices.split(',').reduce((a, b) => (starsIn(b) > starsIn(a) ? b : a)),
    );
  }
  const names = costliest.split('/');
  const stars = Math.max(names.filter((name) => name === '**').length, ...names.map(starsIn));
  return stars > limits.globStars ? `has more than ${limits.globStars} wildcards in a row. Use fewer` : undefined;
}

/** A caller's `glob` argument. */
export interface Glob {
  /** Composed, without its `!`, and with `**` after a closing slash. */
  text: string;
  negated: boolean;
  /** Tests a path with `/` separators, relative to the folder being listed or searched. */
  matches(relative: string, isFolder?: boolean): boolean;
}

/** A glob with no slash matches names at any depth; one that starts with `!` excludes. */
export function compileGlob(written: string): Glob {
  const negated = /^!(?!\([^/]*[*?|][^/]*\)|\([^/]*\)[^/])/.test(written);
  const text = withSeparators(composed(written.slice(Number(negated)))).replace(/\/$/, '/**');
  const fault = faultOf(text);
  if (fault) throw invalidRequest(`The glob "${abridge(written, 100)}" ${fault}.`);
  const choices = expandBraces(text.includes('/') ? text : `**/${text}`).map((glob) =>
    glob
      .split('/')
      .filter((name) => name !== '' && name !== '.')
      .map((name) => (name === '**' ? undefined : nameTest(name, /^(?!.*[*+]\().*[?@!]\(/s))),
  );
  const mindsForm = /[^ -~]|[?[]/.test(text);
  const matches = (relative: string, isFolder = false): boolean => {
    const path = mindsForm ? composed(relative) : relative;
    for (const tests of choices) if (matchesNames(tests, path, isFolder)) return !negated;
    return negated;
  };
  return { text, negated, matches };
}

/** On Windows a backslash parts folders. It escapes a bracket only in a glob that escapes a closing one too. */
function withSeparators(glob: string): string {
  if (!platform.isWindows) return glob;
  return glob.replace(/\\[\])}]/.test(glob) ? /\\(?![[\](){}])/g : /\\/g, '/');
}

function faultOf(glob: string): string | undefined {
  if (glob === '') return 'is empty';
  if (glob.startsWith('/') || glob.split('/').includes('..'))
    return 'leaves the folder. Put the folder in `path`, and make the glob relative to it';
  // It could backtrack without bound.
  if (/[*+]\([^)]*\|/.test(glob)) return 'repeats a group. Write alternatives as {a,b}';
  return checkGlobCost(glob);
}

/** Names are matched one by one, so the braces that hold a slash are spelled out first. */
function expandBraces(glob: string): string[] {
  const globs = [glob];
  for (let at = 0; at < globs.length && globs.length <= limits.globLength;) {
    const [, start, group, end] = /\{[^}]*\/|\/[^{]*\}/.test(globs[at]!)
      ? (/^(.*)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(globs[at]!) ?? [])
      : [];
    if (group === undefined) at++;
    else globs.splice(at, 1, ...group.split(',').map((choice) => start + choice + end));
  }
  if (globs.length <= limits.globLength) return globs;
  throw invalidRequest('The glob has too many alternatives. Use fewer.');
}

/** From the end, where most paths fail. A missing test stands for `**`, which at the end takes the folder before it too. */
function matchesNames(tests: readonly (NameTest | undefined)[], path: string, isFolder: boolean): boolean {
  let at = tests.length - 1;
  let end = isFolder || tests[at] ? path.length : path.lastIndexOf('/');
  // Where to go on from, if the last `**` must take one more name.
  let retryAt = -1;
  let retryEnd = 0;
  while (end > 0) {
    let start = end - 1;
    while (start >= 0 && path.charCodeAt(start) !== 0x2f) start--;
    if (at >= 0 && !tests[at]) {
      if (at === 0) return true;
      retryAt = at--;
      retryEnd = start;
    } else {
      const isMatch = at >= 0 && tests[at]!(path.slice(start + 1, end));
      if (!isMatch && retryAt < 0) return false;
      at = isMatch ? at - 1 : retryAt;
      end = isMatch ? start : retryEnd;
    }
  }
  return tests.findIndex(Boolean) > at || !tests.some(Boolean);
}

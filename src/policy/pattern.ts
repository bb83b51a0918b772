import path from 'node:path';
import picomatch from 'picomatch';
import { componentsOf, isWithin, startsAtHome, withSlashes } from '../base/paths.ts';
import { checkGlobCost, globOptions } from './glob.ts';
import { Matcher } from './matcher.ts';
import { foldForDenial } from './names.ts';
import { anyDepth, type Root, type Segment } from './rule.ts';

/** What patterns are read against. */
export interface Anchors {
  roots: readonly Root[];
  home: string;
  /** Resolves the links of a path that need not exist. */
  realPath(absolute: string): string;
}

/** A pattern as a real path to start from, and the globs that follow it. */
export interface Placed {
  base: string;
  rest: Segment[];
}

export function segmentsOf({ base, rest }: Placed): Segment[] {
  return [...componentsOf(base), ...rest];
}

export function toSegment(name: string): Segment {
  if (name === '**') return anyDepth;
  return /[*?[{(\\]/.test(name) ? { glob: name } : name;
}

/** Why a pattern would not do what its writer meant, if so. */
export function faultOf(written: string): string | undefined {
  const pattern = withSlashes(written);
  if (pattern.trim() === '') return 'is empty';
  if (pattern.trim() !== pattern) return 'starts or ends with a space. Remove it, or write it as [ ]';
  if (/\p{Cc}/u.test(pattern)) return 'holds a control character, perhaps from a backslash. Separate folders with /';
  if (pattern.startsWith('!')) return 'starts with !, but patterns cannot be negated. Use "deny"';
  if (/\\[^*?[\]{}()!+@\\]/.test(pattern)) return 'has a backslash. Separate folders with /';
  if (/^(\$\{?\w+\}?|%\w+%)\//.test(pattern))
    return 'starts with a variable, which is not expanded. Use ~/ or a full path';
  if (/\{[^}]*\//.test(pattern)) return 'has a / inside braces. Write one pattern for each path';
  if (/[*?[{].*\/\.\.(\/|$)/.test(pattern)) return 'has .. after a wildcard. Name the folder itself';
  try {
    for (const name of pattern.split('/').filter(Boolean))
      picomatch.makeRe(name.replace(/\[\[([^[\]]*)\]\]/g, '[$1]'), { ...globOptions, strictBrackets: true });
  } catch {
    return 'is not a valid glob. Close each bracket, or put a backslash before it';
  }
  return checkGlobCost(pattern);
}

/** Where a grant applies. Links are followed only as far as a root: one inside it must not move a grant. */
export function placeGrant(written: string, anchors: Anchors): Placed[] {
  return split(written, anchors).map(({ base, rest }) => {
    const components = componentsOf(base);
    for (let length = 1; length <= components.length; length++) {
      const real = anchors.realPath(path.join(...components.slice(0, length)));
      if (anchors.roots.some((root) => isWithin(real, root.path))) {
        return { base: path.join(real, ...components.slice(length)), rest };
      }
    }
    return { base, rest };
  });
}

/** Where a deny or an unprotect applies: with no inner slash, at any depth. */
export function placeAnywhere(written: string, anchors: Anchors): Placed[] {
  const name = withSlashes(written).replace(/\/+$/, '');
  if (name.includes('/') || ['', '.', '..', '~'].includes(name)) return placeGrant(written, anchors);
  return anchors.roots.map((root) => ({ base: root.path, rest: [anyDepth, toSegment(name)] }));
}

export function couldMatchInRoots(placed: readonly Placed[], roots: readonly Root[]): boolean {
  if (placed.some(({ base }) => roots.some((root) => isWithin(base, root.path)))) return true;
  const matcher = new Matcher(roots, foldForDenial);
  for (const each of placed) matcher.add(segmentsOf(each), { kind: 'read', text: '' });
  return roots.map((root) => matcher.match(root.path)).some(({ covering, open }) => covering.read || open.length > 0);
}

function split(written: string, { roots, home }: Anchors): Placed[] {
  const pattern = withSlashes(written);
  const drive = path.parse(pattern).root;
  const fromHome = startsAtHome(pattern);
  const names = pattern.slice(fromHome ? 1 : drive.length).split('/');
  const segments = names.filter((name) => name !== '' && name !== '.').map(toSegment);
  const firstGlob = segments.findIndex((segment) => typeof segment !== 'string');
  const literal = segments.slice(0, firstGlob === -1 ? undefined : firstGlob) as string[];
  const rest = segments.slice(literal.length);
  const starts = fromHome ? [home] : drive ? drivesOf(drive, roots) : roots.map((root) => root.path);
  return starts.map((start) => ({ base: path.join(start, ...literal), rest }));
}

/** On Windows a pattern that starts with `/` means the drive of each root. */
function drivesOf(drive: string, roots: readonly Root[]): string[] {
  return [...new Set(roots.map((root) => path.resolve(root.path, drive)))];
}

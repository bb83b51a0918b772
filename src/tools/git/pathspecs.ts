import path from 'node:path';
import { invalidRequest, notSupported } from '../../base/errors.ts';
import { isWithin, withSlashes } from '../../base/paths.ts';
import { abridge } from '../../base/text.ts';
import { matchesNothing } from '../../repo/git.ts';
import { isMisnamed } from '../../repo/names.ts';
import { affixPatterns } from './affixes.ts';
import type { Context } from './context.ts';
import { logChanges, pathsOf } from './listings.ts';
import type { Scope } from './scope.ts';

/** Past this many, a list of paths costs git more than it saves, and nears the limit of a command line. */
export const mostListed = 300;

export function exactly(relative: string): string {
  return `:(top,literal)${relative}`;
}

const mostCovered = 100;

/** Pathspecs that cover at least these paths. */
export function covering(paths: readonly string[]): string[] {
  return paths.length > mostCovered || paths.some(isMisnamed) ? [':/'] : paths.map(exactly);
}

/** A name that is not UTF-8 cannot be passed on, so its bad bytes become wildcards. */
function excluding(scope: Scope, relative: string): string[] {
  if (isMisnamed(relative)) return excludingByGlob(relative);
  // A literal path also stands for all in a folder of that name. A glob does not.
  return scope.hidesBelow(relative) ? [`:(top,literal,exclude)${relative}`] : excludingByGlob(relative).slice(0, 1);
}

/** The first character is escaped, so that git sees no literal start in it. */
export function excludingByGlob(relative: string): string[] {
  // Git matches bytes, and each replacement character stands for at least one beyond ASCII.
  const glob = relative
    .replace(/^[^\ufffd]|[*?[\\]/gu, '\\$&')
    .replace(/\ufffd+/g, (run) => `${'[! -~]'.repeat(run.length)}*`);
  return [`:(top,glob,exclude)${glob}`, `:(top,glob,exclude)${glob}/**`];
}

/** Half of the shortest command line, which is that of Windows. */
const mostExcludedLength = 16_000;

/** Whether too much is hidden to exclude each path by its name. */
export function hidesMany(scope: Scope): boolean {
  return [...scope.hidden].flatMap((name) => excluding(scope, name)).join(' ').length > mostExcludedLength;
}

/**
 * `pathspecs` without the paths that the scope has hidden so far. None means `whole`. Given `met`, all the files that
 * the command can come to, many hidden ones are excluded by a few patterns.
 */
export function withoutHidden(
  { scope }: Context,
  pathspecs: readonly string[],
  met?: readonly string[],
  whole = ':/',
): string[] {
  if (scope.hidden.size === 0) return [...pathspecs];
  const kept = pathspecs.length > 0 ? pathspecs : [whole];
  const byName = (names: Iterable<string>): string[] => [...names].flatMap((name) => excluding(scope, name));
  // A folder in a listing does not tell which files a pattern must spare.
  if (!met || !hidesMany(scope) || met.some((name) => name.endsWith('/'))) return [...kept, ...byName(scope.hidden)];
  const hidden = new Set(met.filter((name) => scope.hasHidden(name)));
  const patterns = affixPatterns(
    [...hidden].filter((name) => !isMisnamed(name)),
    met.filter((name) => !hidden.has(name)),
  );
  return [
    ...kept,
    ...patterns.map((pattern) => `:(top,exclude)${pattern}`),
    // Closed folders, in which a file may have been made since.
    ...byName([...scope.hidden].filter((name) => !hidden.has(name) && scope.hidesBelow(name)).slice(0, mostCovered)),
    ...new Set([...hidden].filter(isMisnamed).flatMap(excludingByGlob)),
  ];
}

/** Shows the scope all that a walk of `git log` changes, and gives those paths. */
export async function judgeWalk(
  context: Context,
  walk: readonly string[],
  pathspecs: readonly string[],
  input?: string,
): Promise<string[]> {
  const { scope } = context;
  const met = pathsOf(await logChanges(context, walk, pathspecs, input));
  for (const name of met) if (!scope.admits(name)) scope.withheld = true;
  return met;
}

/** Pathspecs for just the judged paths, so that git compares no others: not even one that has changed since. */
export function narrowedTo(
  context: Context,
  admitted: readonly string[],
  pathspecs: readonly string[],
  met?: readonly string[],
): string[] {
  if (admitted.length > mostListed || admitted.some(isMisnamed)) return withoutHidden(context, pathspecs, met);
  if (admitted.length === 0) return [matchesNothing];
  // A file's name also matches what lies in a folder of that name on the other side.
  const inside = [...context.scope.hidden].filter((hidden) => admitted.some((name) => hidden.startsWith(`${name}/`)));
  return [...admitted.map(exactly), ...inside.flatMap((name) => excluding(context.scope, name))];
}

/** A caller's plain path, from the top of the work tree. */
export function repositoryPath({ scope, cwd, caller }: Context, typed: string, from = cwd): string {
  const absolute = caller.guard.absolute(path.resolve(from, typed));
  if (isWithin(absolute, scope.top)) return scope.relative(absolute);
  throw invalidRequest(
    `${abridge(typed, 200)} is outside the repository at cwd. Set \`cwd\` to a folder of the repository that holds it.`,
  );
}

/** The one path that a pathspec names, unless it is a pattern or an exclusion. */
export function literalOf(context: Context, typed: string): string | undefined {
  const [, long, short = '', rest] = /^(?::\(([^)]*)\)|:([/!^]*):?)?(.*)$/s.exec(typed)!;
  const magic = long?.split(',') ?? Array.from(short, (sign) => (sign === '/' ? 'top' : 'exclude'));
  const unknown = magic.find((word) => !['top', 'literal', 'glob', 'icase', 'exclude'].includes(word));
  if (unknown !== undefined)
    throw notSupported(`The pathspec magic "${abridge(unknown, 40)}" is not offered. Name paths or globs.`);
  const isPattern = !magic.includes('literal') && /[*?[\\]/.test(withSlashes(rest!));
  // A pattern must stay inside too: given two paths of which one is outside, `git diff` compares the files themselves.
  // On Windows no path may hold a wildcard.
  const plain = isPattern ? rest!.replace(/[*?]|(?<=\[):|:(?=\])/g, '_') : rest!;
  const literal = repositoryPath(context, plain, magic.includes('top') ? context.scope.top : context.cwd);
  if (magic.includes('exclude')) return undefined;
  if (magic.includes('icase') || isPattern) {
    // Said whatever the pattern matches, or the note itself would tell which hidden names exist.
    context.scope.withheld = true;
    return undefined;
  }
  return literal;
}

/** Refuses a pathspec that names an unreadable path. Gives the paths that are named outright. */
export function checkPathspecs(context: Context, pathspecs: readonly string[]): string[] {
  const named = pathspecs.flatMap((typed) => literalOf(context, typed) ?? []);
  for (const relative of named) context.scope.requireNamed(relative);
  for (const typed of pathspecs) noteOtherSpelling(context, typed);
  return named;
}

/** A path from the first root that does not lead through `cwd` may be a slip, so it is not taken for that file. */
function noteOtherSpelling({ scope, cwd, caller, notes }: Context, typed: string): void {
  const [here, there] = [path.resolve(cwd, typed), path.resolve(scope.policy.roots[0]!.path, typed)];
  const exists = (absolute: string): unknown => caller.guard.probe((guard) => guard.readable(absolute).stat());
  if (here !== there && isWithin(there, scope.top) && exists(there) && !exists(here))
    notes.push(
      `Paths are relative to cwd, where there is no ${typed}. Write ${withSlashes(path.relative(cwd, there)) || '.'}`,
    );
}

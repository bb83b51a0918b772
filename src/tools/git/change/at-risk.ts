import { join, parentOf } from '../../../base/relative-paths.ts';
import { pacer } from '../../../base/scheduling.ts';
import { scanTree } from '../../../journal/scan.ts';
import { touchedFiles } from '../../../repo/blobs.ts';
import { isMisnamed } from '../../../repo/names.ts';
import { namesBesideGit } from '../../../repo/repository.ts';
import { refreshIndex } from '../../../repo/restore.ts';
import { flaggedEntries, pathOfEntry, type LiveSnapshot } from '../../../repo/snapshot.ts';
import type { Context } from '../context.ts';
import { dirtyEntries, type StatusEntry } from '../listings.ts';
import { covering } from '../pathspecs.ts';
import type { Scope } from '../scope.ts';
import { outOfPlace } from './cone.ts';
import { displacedByMerge } from './displaced.ts';
import type { Plan } from './plan.ts';
import { writeRefusal } from './write-refusal.ts';

/** The index entries below some pathspecs, as `ls-files --stage -v` has them. */
export async function indexEntries(
  { git, cwd }: Context,
  pathspecs: readonly string[],
): Promise<{ path: string; line: string; isWatched: boolean }[]> {
  const records = await git.records(['ls-files', '-z', '--stage', '-v', '--full-name', '--', ...pathspecs], { cwd });
  // A lower-case tag is "assume unchanged" and S "skip work tree": status is blind to edits of either.
  return records.map((record) => ({
    path: record.slice(record.indexOf('\t') + 1),
    line: record.slice(2),
    isWatched: !/^[a-zS]/.test(record),
  }));
}

/** What a forced checkout of some paths would overwrite. */
export async function uncommitted(context: Context, pathspecs: readonly string[] = [':/']): Promise<StatusEntry[]> {
  const { git, cwd } = context;
  const [dirty, tags] = await Promise.all([
    dirtyEntries(context, pathspecs),
    git.text(['ls-files', '-z', '-v', '--full-name', '--', ...pathspecs], { cwd }),
  ]);
  const assumed = [...tags.matchAll(/(?:^|\0)h ([^\0]*)/g)].map((match) => ({
    path: match[1]!,
    staged: ' ',
    unstaged: 'M',
  }));
  return [...dirty, ...assumed];
}

/** The files, links and empty folders at or below a path. A git directory is given by its name, which is closed. */
export async function leavesAt(
  { scope, caller }: Pick<Context, 'scope' | 'caller'>,
  relative: string,
): Promise<string[]> {
  if (!scope.isPlainFolder(parentOf(relative)) || !scope.stat(relative)) return [];
  const tree = await scanTree(scope.absolute(relative), pacer(caller.host.signal));
  const parents = new Set(tree.slice(1).map(({ path }) => parentOf(path)));
  return tree.flatMap(({ path, isGitDirectory }) => {
    const inner = path === '' ? relative : join(relative, path);
    return isGitDirectory ? join(inner, '.git') : parents.has(path) ? [] : inner;
  });
}

/** Tells, for a path, the file or link that stands where it needs a folder, or else the path itself. Git removes that. */
export function placeFinder(scope: Scope): (path: string) => string {
  const known = new Map<string, string | undefined>([['', undefined]]);
  const blockerOf = (folder: string): string | undefined => {
    if (!known.has(folder))
      known.set(
        folder,
        blockerOf(parentOf(folder)) ?? (scope.stat(folder)?.isDirectory() === false ? folder : undefined),
      );
    return known.get(folder);
  };
  return (path) => blockerOf(parentOf(path)) ?? path;
}

export interface AtRisk {
  /** Where the plan writes on the disk. None lies below another. */
  places: string[];
  /** Tracked files outside the plan that a reset of the work tree would rewrite, and others that lie near it. */
  bystanders: string[];
}

/** What the checkpoint must copy. Any other file that git may write is as the index has it. */
export async function findAtRisk(context: Context, plan: Plan, before: LiveSnapshot): Promise<AtRisk> {
  const { scope } = context;
  const { checkout = [], removes = [], nearby = [] } = plan;
  const placeOf = placeFinder(scope);
  const files = new Set(checkout.filter(({ newMode }) => /^1[02]/.test(newMode ?? '')).map(({ path }) => path));
  // Git leaves the content of a submodule or a nested repository alone, unless a file or a link takes its place.
  const isLeftAlone = (place: string): boolean =>
    scope.stat(place)?.isDirectory() === true && scope.stat(join(place, '.git')) !== undefined && !files.has(place);
  const written = checkout.map(({ path }) => placeOf(path)).filter((place) => !isLeftAlone(place));
  const places = outermost([...written, ...removes.map(placeOf)]);

  const loose = [
    ...(mayReset(plan) ? await looseFiles(context, plan, before) : []),
    ...(await outOfPlace(context, plan, before)),
  ];
  // Git removes a folder that is empty once it has removed a file from it, even one that it has only just put there.
  const vacated = new Set([...loose, ...nearby].filter((path) => !scope.stat(path)).map(parentOf));
  const empty = [...vacated].filter(
    (folder) => folder !== '' && scope.stat(folder) && namesBesideGit(scope.absolute(folder)).length === 0,
  );
  const displaced = plan.merges
    ? await displacedByMerge(context, [...checkout, ...removes.map((path) => ({ path }))], before)
    : [];
  const others = [...loose, ...nearby, ...displaced, ...empty].map(placeOf).filter((place) => !isLeftAlone(place));
  const isPlanned = coveredBy(places);
  const all = outermost([...places, ...others]);
  return { places: all.filter(isPlanned), bystanders: all.filter((place) => !isPlanned(place)) };
}

/** Past this many, most have only been touched, as by a copy of the repository, and copying them all would take long. */
const mostTouched = 1000;

/** The tracked files that may not be as the index has them. */
async function looseFiles(context: Context, { within }: Plan, before: LiveSnapshot): Promise<string[]> {
  const { git, scope, caller, cwd } = context;
  let touched = await touchedFiles(git, within, cwd);
  // Git writes anew a file that only looks changed. After a refresh it leaves that alone.
  if (touched.length > mostTouched || touched.some((path) => writeRefusal(scope, { path }))) {
    await refreshIndex(git, caller.guard.silent.executable(cwd));
    touched = await touchedFiles(git, within, cwd);
  }
  const unwatched = within
    ? []
    : flaggedEntries(before)
        .filter((entry) => /^[a-zS]/.test(entry))
        .filter((entry) => (isMisnamed(pathOfEntry(entry)) ? entry.startsWith('h') : scope.stat(pathOfEntry(entry))))
        .map(pathOfEntry);
  return [...touched, ...unwatched];
}

function mayReset({ checkout, sparesChanges }: Plan): boolean {
  return checkout !== undefined && !sparesChanges;
}

/** Those of some files whose content on the disk git has no copy of, and with `staged` also those that only the index holds. */
export async function unsavedAmong(context: Context, files: readonly string[], staged: boolean): Promise<string[]> {
  if (files.length === 0) return [];
  const pathspecs = covering(files);
  const [dirty, entries] = await Promise.all([dirtyEntries(context, pathspecs), indexEntries(context, pathspecs)]);
  const states = new Map(dirty.map((entry) => [entry.path, entry.staged + entry.unstaged]));
  const watched = new Set(entries.filter((entry) => entry.isWatched).map((entry) => entry.path));
  // ` A` is a file of which the index has only the name.
  const changed = staged ? /^(.[MT]| A|\S.)$/ : /^(.[MT]| A)$/;
  return files.filter(
    (path) => changed.test(states.get(path) ?? '') || (!watched.has(path) && context.scope.stat(path)),
  );
}

/** Tells whether a path is, or lies below, one of some others. */
export function coveredBy(paths: Iterable<string>): (path: string) => boolean {
  const all = new Set(paths);
  const isCovered = (path: string): boolean => all.has(path) || (path.includes('/') && isCovered(parentOf(path)));
  return isCovered;
}

export function outermost(paths: readonly string[]): string[] {
  const isCovered = coveredBy(paths);
  return [...new Set(paths)].filter((path) => !isCovered(parentOf(path)));
}

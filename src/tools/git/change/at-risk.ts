import { join, parentOf } from '../../../base/relative-paths.ts';
import { pacer } from '../../../base/scheduling.ts';
import { scanTree } from '../../../journal/scan.ts';
import type { Context } from '../context.ts';
import { dirtyEntries, type StatusEntry } from '../listings.ts';
import { covering } from '../pathspecs.ts';
import type { Scope } from '../scope.ts';
import type { Plan } from './plan.ts';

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

/** The files and links at or below a path. A git directory among them is given by its name, which is closed. */
export async function filesAt(
  { scope, caller }: Pick<Context, 'scope' | 'caller'>,
  relative: string,
): Promise<string[]> {
  const tree = await scanTree(scope.absolute(relative), pacer(caller.host.signal));
  return tree.flatMap(({ path, type, isGitDirectory }) => {
    const inner = path === '' ? relative : join(relative, path);
    return isGitDirectory ? join(inner, '.git') : type === 'directory' ? [] : inner;
  });
}

/** The file or link that stands where a path needs a folder. Git removes it. */
function blockerOf(scope: Scope, folder: string, known: Map<string, string | undefined>): string | undefined {
  if (folder === '') return undefined;
  if (!known.has(folder)) {
    const above = blockerOf(scope, parentOf(folder), known);
    known.set(folder, above ?? (scope.stat(folder)?.isDirectory() === false ? folder : undefined));
  }
  return known.get(folder);
}

export interface AtRisk {
  /** Paths with content on the disk that git has no copy of. */
  unsaved: string[];
  /** Paths whose index entry differs from HEAD. */
  staged: string[];
  /** What to journal on the disk. None lies below another. */
  onDisk: string[];
}

/** The uncommitted work that a checkout could destroy: edits, staged content, and untracked or ignored files in its way. */
export async function findAtRisk(context: Context, plan: Plan): Promise<AtRisk> {
  const { scope } = context;
  const { dirty: known, sparesChanges } = plan;
  const checkout = (plan.checkout ?? []).filter(({ status }) => !sparesChanges || status === 'A' || status === 'T');
  const blockers = new Map<string, string | undefined>();
  const reached = new Set(checkout.map(({ path }) => blockerOf(scope, parentOf(path), blockers) ?? path));
  const places = [...reached].filter((place) => !sparesChanges || scope.stat(place));
  if (places.length === 0) return { unsaved: [], staged: [], onDisk: [] };
  const pathspecs = covering(places);
  const [dirty, entries] = await Promise.all([
    known ?? dirtyEntries(context, pathspecs),
    indexEntries(context, pathspecs),
  ]);
  const states = new Map(dirty.map((entry) => [entry.path, entry]));
  const tracked = new Map(entries.map((entry) => [entry.path, entry]));
  const submodules = new Set(checkout.filter((target) => target.newMode === '160000').map((target) => target.path));
  const files = new Set(checkout.filter(({ newMode }) => /^1[02]/.test(newMode ?? '')).map((target) => target.path));
  // Git leaves the content of a submodule alone, unless a file or a link takes its place.
  const staysSubmodule = (path: string): boolean =>
    !files.has(path) &&
    states.get(path)?.staged !== 'T' &&
    (submodules.has(path) || !!tracked.get(path)?.line.startsWith('160000'));
  const isUnsaved = (path: string): boolean => {
    const { staged = ' ', unstaged = ' ' } = states.get(path) ?? {};
    // ` A` is a file of which the index has only the name.
    return !tracked.get(path)?.isWatched || /^(.[MT]| A)$/.test(staged + unstaged);
  };

  const risk: AtRisk = { unsaved: [], staged: [], onDisk: [] };
  for (const place of places) {
    const stats = scope.stat(place);
    if (stats?.isDirectory() && staysSubmodule(place)) continue;
    const unsaved = (stats?.isDirectory() ? await filesAt(context, place) : stats ? [place] : []).filter(isUnsaved);
    risk.unsaved.push(...unsaved);
    if (unsaved.length > 0 || states.has(place)) risk.onDisk.push(place);
  }
  risk.staged = checkout.map(({ path }) => path).filter((path) => (states.get(path)?.staged ?? ' ') !== ' ');
  return { ...risk, onDisk: outermost(risk.onDisk) };
}

export function outermost(paths: readonly string[]): string[] {
  const all = new Set(paths);
  const isInside = (path: string): boolean =>
    path.includes('/') && (all.has(parentOf(path)) || isInside(parentOf(path)));
  return [...all].filter((path) => !isInside(path));
}

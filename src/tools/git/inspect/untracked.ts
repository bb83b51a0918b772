import { LRUCache } from 'lru-cache';
import { rangeBelow, type Entry } from '../../../base/entries.ts';
import { KiB } from '../../../base/limits.ts';
import { below, isWithin, withSlashes } from '../../../base/paths.ts';
import { isAtOrBelow, parentOf } from '../../../base/relative-paths.ts';
import type { Stamp } from '../../../base/stamp.ts';
import { indexBytes, indexStamp } from '../../../repo/index-file.ts';
import type { Context } from '../context.ts';

interface Tracked {
  stamp: Stamp;
  paths: readonly string[];
  files: Set<string>;
  folders: Set<string>;
  /** The entries of a snapshot that are neither, from the top. A snapshot's array is kept while no name comes or goes. */
  others: WeakMap<readonly Entry[], Entry[]>;
}

/** About 1,500 files. Git walks fewer sooner than a second process starts. */
const smallIndexBytes = 128 * KiB;
const createTracked = (): LRUCache<string, Tracked> => new LRUCache({ max: 8 });

/** The names in the index, read again whenever the index has changed. */
async function trackedOf({ git }: Context): Promise<Tracked> {
  const stamp = indexStamp(git.repository);
  const trackedIn = git.host.runtime.service(createTracked);
  const kept = trackedIn.get(git.repository.top);
  if (kept?.stamp === stamp) return kept;
  const paths = await git.trackedPaths();
  if (kept?.paths === paths) return Object.assign(kept, { stamp });
  const files = new Set(paths);
  const folders = new Set(['']);
  for (const file of files) for (let up = parentOf(file); !folders.has(up); up = parentOf(up)) folders.add(up);
  const tracked = { stamp, paths, files, folders, others: new WeakMap() };
  trackedIn.set(git.repository.top, tracked);
  return tracked;
}

/**
 * What `git status` would list as untracked, taken from the catalog, which saves git its walk of the tree. Gives nothing
 * if the catalog cannot tell, and otherwise a function to call, so that the work can go on beside git's own.
 */
export async function untrackedFromCatalog(
  context: Context,
  eachFile: boolean,
): Promise<(() => Promise<string[] | undefined>) | undefined> {
  const { caller, scope, git } = context;
  if (git.config.isOn('core.ignorecase') || indexBytes(git.repository) < smallIndexBytes) return undefined;
  const catalog = await caller.catalogAt(scope.top);
  if (!catalog || !isWithin(scope.top, catalog.root)) return undefined;
  const { snapshot } = catalog;
  const top = withSlashes(below(scope.top, catalog.root));
  if (!snapshot.holds(top) || [...snapshot.beyondLimit, ...snapshot.unreadable].some((gap) => isAtOrBelow(gap, top)))
    return undefined;

  return async () => {
    const tracked = await trackedOf(context);
    if (!tracked.others.has(snapshot.entries))
      tracked.others.set(snapshot.entries, othersOf(snapshot.entries, top, tracked));
    const files = untrackedFiles(context, tracked.others.get(snapshot.entries)!, tracked);
    if (!files) return undefined;
    const names = await withoutIgnored(context, files);
    const collapsed = (name: string): string => {
      let folder = '';
      for (let up = parentOf(name); !tracked.folders.has(up); up = parentOf(up)) folder = `${up}/`;
      return folder || name;
    };
    const listed = eachFile ? names : [...new Set(names.map(collapsed))];
    return listed.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  };
}

function othersOf(entries: readonly Entry[], top: string, { files, folders }: Tracked): Entry[] {
  const others: Entry[] = [];
  for (const entry of entries.slice(...rangeBelow(entries, top))) {
    const path = top === '' ? entry.path : entry.path.slice(top.length + 1);
    if (!(entry.type === 'directory' ? folders : files).has(path)) others.push({ ...entry, path });
  }
  return others;
}

/** Gives nothing where git has rules of its own: a nested repository, or a folder in the place of a tracked file. */
function untrackedFiles({ scope }: Context, others: readonly Entry[], tracked: Tracked): string[] | undefined {
  const files: string[] = [];
  let submodule: string | undefined;
  for (const { path, type } of others) {
    if (submodule !== undefined && isAtOrBelow(path, submodule)) continue;
    if (type === 'file' || type === 'symlink') files.push(path);
    if (type !== 'directory') continue;
    const isRepository = scope.stat(`${path}/.git`) !== undefined;
    if (isRepository !== tracked.files.has(path)) return undefined;
    if (isRepository) submodule = path;
  }
  return files;
}

/** The catalog errs on the side of listing a file, so git has the last word on what is ignored. */
async function withoutIgnored({ git }: Context, files: string[]): Promise<string[]> {
  if (files.length === 0) return files;
  const input = files.map((file) => `./${file}\0`).join('');
  const { stdout } = await git.run(['check-ignore', '--no-index', '--stdin', '-z'], { input });
  const ignored = new Set(stdout.split('\0'));
  return files.filter((file) => !ignored.has(`./${file}`));
}

import path from 'node:path';
import { entryAt, filesAmong, firstIndex, includesEntry, rangeBelow } from '../../base/entries.ts';
import { notSupported } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { comparePaths, isAtOrBelow } from '../../base/relative-paths.ts';
import type { Runtime } from '../../base/runtime.ts';
import { createIndex, type ContentIndex } from '../../catalog/index/content-index.ts';
import { shardsOf, type Shard } from '../../catalog/index/shard.ts';
import { pathIn, type Selection } from '../../catalog/selected.ts';
import { listableRoots, selectFile, selectTrees, type Extent, type Reach } from '../../catalog/selection.ts';
import type { SharedRoot } from '../../catalog/shared-roots.ts';
import type { Codec } from '../../content/codec.ts';
import type { Listable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import type { VisibilityFilter } from '../../guard/visibility.ts';
import type { Glob } from '../../policy/glob.ts';
import { compileSelector } from '../../policy/selector.ts';
import type { Omissions } from '../omissions.ts';
import type { Deadline } from './deadline.ts';

/** What one call of search works with. */
export interface Searcher extends Reach {
  runtime: Runtime;
  deadline: Deadline;
  omissions: Omissions;
  /** A phrase that a document breaks across lines is missed. */
  hasReadDocument?: boolean;
  /** Of the files that are not UTF-8, if the call names it. */
  codec?: Codec;
}

/** Which files a call asks about. */
export interface SearchedFiles {
  path?: string;
  paths?: string[];
  glob?: string;
  exclude?: string[];
  include_ignored?: boolean;
}

export interface Needs {
  /** Set by a search that cannot do without signatures. */
  toIndex?: boolean;
  /** Set by a search of names. */
  byName?: boolean;
  /** Whether what is left out has yet to be noted. */
  isFirst: boolean;
  /** Set by a search that needs only the files that may match. The first of a root may then be given no others. */
  sieveFor?: Extent['sieveFor'];
}

/** A selection in shards. Its files are a root's, and not yet the client's: each must pass the filter's `admit`. */
export class Area {
  readonly filter: VisibilityFilter;
  readonly target: Listable;
  readonly base: string;
  /** Whether the shards are the index's own, or stand in for those until the catalog is built. */
  readonly isIndexed: boolean;
  /** Whether it is one file, which the call names or a link leads to. */
  readonly isFile: boolean;
  readonly shards: readonly Shard[];
  /** Where the area lies below its base. */
  readonly #folder: string;

  constructor(
    readonly selection: Selection,
    readonly index: ContentIndex,
    readonly glob: Glob | undefined,
  ) {
    const { filter, base, entries, catalogued, sifted, isEarly = false } = selection;
    const isFile = (this.isFile = !selection.isWhole && entries.length === 1 && entries[0]!.path === filter.start);
    [this.filter, this.target, this.base, this.isIndexed] = [filter, filter.folder, base, !!catalogued || isEarly];
    const folder = (this.#folder = isFile ? '' : filter.start);
    const listed = (): string[] => (sifted ? sifted.files.concat(filesAmong(entries)).sort() : filesAmong(entries));
    const shards = catalogued ? index.shardsFor(catalogued()) : shardsOf(listed());
    this.shards =
      folder === '' ? shards : shards.filter(({ files }) => files.at(-1)! > `${folder}/` && files[0]! < `${folder}0`);
  }

  /** Which of a shard's files lie in the area, from `first` on. */
  rangeOf(files: readonly string[], first = ''): [start: number, end: number] {
    const [start, end] = rangeBelow(files, this.#folder);
    const from = first <= files[start]! ? start : firstIndex(files, (file) => file >= first);
    return [Math.max(start, from), end];
  }

  get isNamedFile(): boolean {
    return this.isFile && this.selection.prefix === '';
  }

  /** A file's path from the query's folder, or the name of the file that it names. */
  within(file: string): string {
    return this.isNamedFile ? path.basename(this.target.path) : pathIn(this.selection, file);
  }

  /** Whether any file that the client may read matches the glob. */
  hasFile(): boolean {
    return this.shards.some(({ files }) =>
      files.slice(...this.rangeOf(files)).some((file) => this.matchesGlob(file) && this.filter.admit(file)),
    );
  }

  matchesGlob(file: string): boolean {
    return this.glob === undefined || this.glob.matches(this.within(file));
  }
}

/** The areas of a call, which share no path. */
export async function selectAreas(
  searcher: Searcher,
  asked: SearchedFiles,
  { toIndex = false, byName, isFirst, sieveFor }: Needs,
): Promise<Area[]> {
  const { guard, rootOf, omissions } = searcher;
  const { include_ignored: includeIgnored = false } = asked;
  const glob = compileSelector(asked);
  const indexAt = ({ real }: Listable): ContentIndex => rootOf(real).service(createIndex);
  const targets = [...(asked.path === undefined ? [] : [asked.path]), ...(asked.paths ?? [])].map((typed) =>
    existing(guard, typed),
  );
  const named = targets.length > 0;
  const distinct = [...new Map(targets.map((target) => [target.real, target])).values()].sort((a, b) =>
    comparePaths(a.real, b.real),
  );
  const files = distinct.filter((target) => target.stat()?.isFile());

  const folders = named ? distinct.filter((target) => !files.includes(target)) : listableRoots(guard);
  // The index takes text in a wide encoding for binary.
  const isWide = (searcher.codec?.newline.length ?? 1) > 1;
  const needsContents = (root: SharedRoot): boolean => !byName && root.service(createIndex).followsContents(toIndex);
  const links = { wants: byName ? 'names' : 'contents', isNamed: named } as const;
  // A search that must wait for an index to be built gains nothing by going ahead of the catalog.
  const maySurvey = (root: SharedRoot): boolean => !byName && (!toIndex || root.service(createIndex).isStored);
  const extent: Extent = { depth: Infinity, includeIgnored, glob, links, needsContents, maySurvey };
  // Whether a glob matches any file, and whether a named file is selected already, are told from all the entries.
  if (!glob && !isWide && files.length === 0) extent.sieveFor = sieveFor;
  const selections = await selectTrees(searcher, folders, extent);
  // A call may select more than once, as it tries one mode after another.
  if (isFirst && !named) omissions.addMissingRoots(folders);
  if (isFirst) omissions.addGaps(selections, extent);
  const globBelow = ({ path: inner }: Listable): Glob | undefined => {
    const top = named && asked.exclude ? folders.find((folder) => isWithin(inner, folder.path)) : undefined;
    return top ? compileSelector({ ...asked, folder: guard.show(top.path) }) : glob;
  };
  const unselected = files.filter((file) => !selections.some((selection) => holds(selection, file)));
  const areas = [...selections, ...unselected.map((file) => selectFile(guard, file))].map(
    (selection) =>
      new Area(
        isWide ? { ...selection, catalogued: undefined, isEarly: false } : selection,
        indexAt(selection.filter.folder),
        globBelow(selection.filter.folder),
      ),
  );
  for (const { index, isIndexed, shards, selection } of areas)
    if (isIndexed && !byName && !selection.sifted) await index.restore(shards, selection.entries, searcher.signal);
  return areas;
}

function holds({ base, entries, filter }: Selection, { real }: Listable): boolean {
  const relative = path.relative(base, real).replaceAll(path.sep, '/');
  return isAtOrBelow(relative, filter.start) && includesEntry(entries, entryAt(relative, 'file'));
}

function existing(guard: Guard, typed: string): Listable {
  const target = guard.listable(typed);
  const stats = target.stat();
  if (!stats) throw guard.notFound(target);
  if (stats.isDirectory() || stats.isFile()) return target;
  throw notSupported(`${guard.show(target.path)} is a FIFO, socket or device. Name a file or a folder.`);
}

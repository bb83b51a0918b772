import path from 'node:path';
import { entryAt, typeOf } from '../../base/entries.ts';
import { invalidRequest } from '../../base/errors.ts';
import { listableRoots, selectChildren, selectTrees, type Reach } from '../../catalog/selection.ts';
import type { Listable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Glob } from '../../policy/glob.ts';
import { compileSelector } from '../../policy/selector.ts';
import type { Stats } from '../../system/file-handle.ts';
import { Omissions } from '../omissions.ts';
import { hintOnCase } from '../other-case.ts';
import { itemOf, type DuplicateGroup } from './item.ts';
import { Listing, type ListPage, type ListRequest, type Position } from './listing.ts';

export interface ListArguments {
  path?: string;
  recursive?: boolean;
  depth?: number;
  glob?: string;
  exclude?: string[];
  ignore_case?: boolean;
  duplicates?: boolean;
  details?: boolean;
  sort?: ListRequest['sort'];
  include_ignored?: boolean;
  limit?: number;
}

export async function list(
  args: ListArguments,
  reach: Reach,
  budget: number,
  after?: Position,
): Promise<ListPage & { groups?: DuplicateGroup[]; notes: string[] }> {
  const { guard } = reach;
  const folder = args.exclude && args.path !== undefined ? guard.show(guard.absolute(args.path)) : undefined;
  const selectorWith = (glob?: string): Glob | undefined =>
    compileSelector({ glob, exclude: args.exclude, ignoreCase: args.ignore_case, folder });
  const glob = selectorWith(args.glob);
  const finds = args.glob !== undefined || args.duplicates === true;
  const isDeep = args.depth !== undefined || (args.recursive ?? finds) || args.glob?.includes('/') === true;
  const request: ListRequest = {
    isDeep,
    isTree: isDeep && !finds,
    glob,
    counted: args.glob === undefined ? glob : selectorWith(),
    depth: args.depth ?? Infinity,
    includeIgnored: args.include_ignored ?? false,
    sort: args.sort ?? 'name',
    details: args.details ?? false,
    limit: args.limit,
    // A tree shows a link as one, but a glob would pass it over in silence.
    links: finds ? { wants: 'folders', isNamed: args.path !== undefined } : undefined,
    maySketch: true,
    budget,
    after,
  };

  const omissions = new Omissions(guard, 'listed');
  const isOfAllRoots = args.path === undefined && isDeep;
  const folders = isOfAllRoots ? listableRoots(guard) : [];
  if (isOfAllRoots) omissions.addMissingRoots(folders);
  let stats: Stats | undefined;
  if (folders.length === 0) {
    const target = guard.listable(args.path ?? '.');
    stats = target.stat();
    if (!stats?.isDirectory()) {
      const item = fileItem(guard, target);
      if (!args.duplicates) return { items: [item], notes: [] };
      throw invalidRequest('`duplicates` compares the files in a folder, but `path` is a file. Name its folder.');
    }
    folders.push(target);
  }
  const extent = glob && args.glob === undefined ? { ...request, glob: undefined } : request;
  const areas = isDeep
    ? await selectTrees(reach, folders, extent)
    : [
        await selectChildren(reach, folders[0]!, stats).catch((error) =>
          Promise.reject(guard.toScopeError(error, folders[0]!)),
        ),
      ];
  if (!after) {
    omissions.addIgnored(areas, extent);
    omissions.addGaps(areas, extent);
  }
  const notes = after ? [] : omissions.notes();
  request.budget -= Buffer.byteLength(notes.join(''));
  if (args.duplicates) {
    const page = await new (await import('./duplicates.ts')).Duplicates(areas, request, guard, reach.signal).page();
    return { ...page, items: [], notes: [...notes, ...page.notes] };
  }
  const page = await new Listing(areas, request, guard, reach.signal).page();
  const hint = page.items.length === 0 && !after && hintOnCase(areas, extent.glob);
  return { items: page.items, rest: page.rest, notes: hint ? [hint, ...notes] : notes };
}

function fileItem(guard: Guard, target: Listable): ListPage['items'][number] {
  const filter = guard.filter(target);
  const stats = filter.statusOf(entryAt('', 'file'));
  filter.close();
  if (!stats) throw guard.notFound(target);
  return itemOf(target.path, path.basename(target.path), typeOf(stats), stats);
}

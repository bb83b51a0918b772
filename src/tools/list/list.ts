import path from 'node:path';
import { entryAt, typeOf } from '../../base/entries.ts';
import { listableRoots, selectChildren, selectTrees, type Reach } from '../../catalog/selection.ts';
import type { Listable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { compileGlob } from '../../policy/glob.ts';
import { Omissions } from '../omissions.ts';
import { hintOnCase } from '../other-case.ts';
import { itemOf } from './item.ts';
import { Listing, type ListPage, type ListRequest } from './listing.ts';
import type { Key } from './orders.ts';

export interface ListArguments {
  path?: string;
  recursive?: boolean;
  depth?: number;
  glob?: string;
  details?: boolean;
  sort?: ListRequest['sort'];
  include_ignored?: boolean;
  limit?: number;
}

export async function list(
  args: ListArguments,
  reach: Reach,
  budget: number,
  after?: Key,
): Promise<ListPage & { notes: string[] }> {
  const { guard } = reach;
  const glob = args.glob === undefined ? undefined : compileGlob(args.glob);
  const isDeep =
    args.depth !== undefined || (args.recursive ?? glob !== undefined) || args.glob?.includes('/') === true;
  const request: ListRequest = {
    isDeep,
    glob,
    depth: args.depth ?? Infinity,
    includeIgnored: args.include_ignored ?? false,
    sort: args.sort ?? 'name',
    details: args.details ?? false,
    limit: args.limit,
    // A tree shows a link as one, but a glob would pass it over in silence.
    links: glob && { wants: 'folders', isNamed: args.path !== undefined },
    maySketch: true,
    budget,
    after,
  };

  const omissions = new Omissions(guard, 'listed');
  const isOfAllRoots = args.path === undefined && isDeep;
  const folders = isOfAllRoots ? listableRoots(guard) : [];
  if (isOfAllRoots) omissions.addMissingRoots(folders);
  if (folders.length === 0) {
    const target = guard.listable(args.path ?? '.');
    if (!target.stat()?.isDirectory()) return { items: [fileItem(guard, target)], notes: [] };
    folders.push(target);
  }
  const areas = isDeep
    ? await selectTrees(reach, folders, request)
    : [
        await selectChildren(reach, folders[0]!).catch((error) =>
          Promise.reject(guard.toScopeError(error, folders[0]!)),
        ),
      ];
  if (!after) {
    omissions.addIgnored(areas, request);
    omissions.addGaps(areas, request);
  }
  const notes = after ? [] : omissions.notes();
  request.budget -= Buffer.byteLength(notes.join(''));
  const page = await new Listing(areas, request, guard, reach.signal).page();
  const hint = page.items.length === 0 && !after && hintOnCase(areas, glob);
  return { ...page, notes: hint ? [hint, ...notes] : notes };
}

function fileItem(guard: Guard, target: Listable): ListPage['items'][number] {
  const filter = guard.filter(target);
  const stats = filter.statusOf(entryAt('', 'file'));
  filter.close();
  if (!stats) throw guard.notFound(target);
  return itemOf(target.path, path.basename(target.path), typeOf(stats), stats);
}

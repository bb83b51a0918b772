import path from 'node:path';
import { typeOf } from '../../base/entries.ts';
import { limits } from '../../base/limits.ts';
import { deepArea, shallowArea, type Reach } from '../../catalog/selection.ts';
import { statusOf } from '../../catalog/status.ts';
import type { Guard, Listable } from '../../guard/guard.ts';
import { compileGlob } from '../../policy/glob.ts';
import type { Policy } from '../../policy/policy.ts';
import type { Root } from '../../policy/rule.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { itemOf } from './item.ts';
import { notesOn } from './left-out.ts';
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

/** The roots that lie in no other. Each has one catalog. */
export function outerRoots(policy: Policy): Root[] {
  return [...new Set(policy.roots.map((root) => policy.rootOf(root.path)!))];
}

/** Those of them that exist, and are open to the client. */
export function listableRoots(guard: Guard): Listable[] {
  return outerRoots(guard.policy).flatMap((root) => (lstatOrNone(root.path) && tryListable(guard, root.path)) ?? []);
}

export function tryListable(guard: Guard, typed: string): Listable | undefined {
  try {
    return guard.listable(typed);
  } catch {
    return undefined;
  }
}

export function isFolder(target: Listable): boolean {
  return lstatOrNone(target.real)?.isDirectory() === true;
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
    limit: args.limit ?? (budget === Infinity ? Infinity : limits.listItems),
    budget,
    after,
  };

  const folders = args.path === undefined && isDeep ? listableRoots(guard) : [];
  if (folders.length === 0) {
    const target = guard.listable(args.path ?? '.');
    if (!isFolder(target)) return { items: [fileItem(guard, target)], notes: [] };
    folders.push(target);
  }
  const areas = [];
  for (const folder of folders) {
    try {
      areas.push(await (isDeep ? deepArea(reach, folder, request) : shallowArea(reach, folder)));
    } catch (error) {
      throw guard.toScopeError(error, folder);
    }
  }
  const notes = after ? [] : notesOn(areas, request, guard);
  request.budget -= Buffer.byteLength(notes.join(''));
  return { ...(await new Listing(areas, request, guard, reach.signal).page()), notes };
}

function fileItem(guard: Guard, target: Listable): ListPage['items'][number] {
  const stats = statusOf(target.real);
  if (!stats) throw guard.notFound(target);
  return itemOf(target.path, path.basename(target.path), typeOf(stats), stats);
}

import type { ListResourcesResult, Resource } from '@modelcontextprotocol/server';
import { invalidRequest } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { listableRoots, outerRoots, selectTrees } from '../catalog/selection.ts';
import type { Turn } from '../engine/dispatcher.ts';
import type { Guard } from '../guard/guard.ts';
import { toUri } from '../guard/spelling.ts';
import { shallowFirst, type Key } from '../tools/list/orders.ts';
import { folderType } from './resource-uri.ts';

const method = 'resources/list';

/** The roots, then all in them that is not ignored, shallow paths first. Links are reached by the template. */
export async function listResources(
  { workspace: { cursors }, guard, rootOf }: Turn,
  cursor: string | undefined,
  signal: AbortSignal,
): Promise<ListResourcesResult> {
  const earlier = cursor ? cursors.get(cursor) : undefined;
  if (cursor && earlier?.method !== method)
    throw invalidRequest('This cursor has expired, or was not given to this client. List again without it.');

  const roots = listableRoots(guard, outerRoots(guard.policy));
  const areas = await selectTrees({ guard, rootOf, signal }, roots, { depth: Infinity, includeIgnored: false });
  const resources = earlier ? [] : roots.map((root) => resourceOf(guard, root.path, true));
  let last: Key | undefined;
  for (const { entry, ...key } of shallowFirst(areas, Infinity, earlier?.position as Key | undefined, false)) {
    if (entry.type !== 'file' && entry.type !== 'directory') continue;
    if (last && resources.length >= limits.resourcesPerPage)
      return { resources, nextCursor: cursors.issue({ method, args: {}, position: last }) };
    resources.push(resourceOf(guard, areas[key.area]!.filter.spelled(entry.path), entry.type === 'directory'));
    last = key;
  }
  return { resources };
}

/** A file's media type depends on its content, so only reading it gives one. */
function resourceOf(guard: Guard, absolute: string, isFolder: boolean): Resource {
  return { uri: toUri(absolute), name: guard.show(absolute), ...(isFolder && { mimeType: folderType }) };
}

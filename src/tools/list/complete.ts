import { childOf, withSlashes } from '../../base/paths.ts';
import { nameOf } from '../../base/relative-paths.ts';
import { listableRoots, outerRoots } from '../../catalog/selection.ts';
import type { Guard } from '../../guard/guard.ts';
import { foldForDenial } from '../../policy/names.ts';
import { platform } from '../../system/platform.ts';

/** An absolute path as it stands in a URI, before any escaping. A folder's ends in a slash. */
function inUri(absolute: string, isFolder: boolean): string {
  const path = withSlashes(absolute).replace(/^(?!\/)/, '/');
  return isFolder ? path.replace(/\/?$/, '/') : path;
}

/** The visible paths that continue a typed one, up to the end of its last name. Case is not minded. */
export function completePath(guard: Guard, typed: string): string[] {
  const roots = listableRoots(guard, outerRoots(guard.policy)).map((root) => inUri(root.path, true));
  const onTheWay = roots.filter((root) => root.startsWith(typed) && root !== typed);
  if (onTheWay.length > 0) return onTheWay;

  const start = foldForDenial(nameOf(typed));
  const folder = typed.slice(0, typed.lastIndexOf('/') + 1);
  try {
    const target = guard.listable((platform.isWindows ? folder.replace(/^\/(?=\w:)/, '') : folder) || '.');
    return guard
      .filter(target)
      .children()
      .filter(({ name }) => foldForDenial(name).startsWith(start))
      .map(({ name, type }) => inUri(childOf(target.path, name), type === 'directory'));
  } catch {
    // A folder that is missing and one that is denied both have nothing to offer.
    return [];
  }
}

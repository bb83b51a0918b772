import { ScopeError } from '../base/errors.ts';
import { abridge } from '../base/text.ts';
import type { Listable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';

/** Reserved expansion keeps the slashes of an absolute path. */
export const uriTemplate = 'file://{+path}';
export const folderType = 'inode/directory';

/** The file or folder that a URI names, if the client may know of it. It need not exist. */
export function resourceAt(guard: Guard, uri: string): Listable {
  if (/^file:\//i.test(uri)) return guard.listable(uri);
  throw new ScopeError(
    'resource_not_found',
    `There is no resource ${abridge(uri, 200)}. Write file:///absolute/path.`,
    { uri },
  );
}

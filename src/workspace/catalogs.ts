import type { Guard } from '../files/guard.ts';
import type { Root } from '../policy/rule.ts';
import { Catalog } from '../watch/catalog.ts';
import type { Reach } from '../watch/listing/area.ts';
import { gitHostOf } from './git-hosts.ts';
import type { SharedRoot } from './shared-roots.ts';
import type { Workspace } from './workspace.ts';

export function createCatalog(root: SharedRoot): Catalog {
  return new Catalog(root.path, root.poll, () => gitHostOf(root));
}

export function catalogOf(workspace: Workspace, root: Root): Catalog {
  return workspace.shared(root).service(createCatalog);
}

/** What a listing needs of a client. */
export function reachOf(workspace: Workspace, guard: Guard, signal: AbortSignal): Reach {
  return { guard, signal, catalogOf: (root) => catalogOf(workspace, root) };
}

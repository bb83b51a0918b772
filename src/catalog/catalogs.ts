import type { Workspace } from '../engine/workspace.ts';
import type { Guard } from '../guard/guard.ts';
import type { Root } from '../policy/rule.ts';
import { Catalog } from './catalog.ts';
import type { Reach } from './selection.ts';
import { gitEnvironmentOf, type SharedRoot } from './shared-roots.ts';

export function createCatalog(root: SharedRoot): Catalog {
  return new Catalog(root.path, root.poll, () => gitEnvironmentOf(root));
}

export function catalogOf(workspace: Workspace, root: Root): Catalog {
  return workspace.shared(root).service(createCatalog);
}

/** What a listing needs of a client. */
export function reachOf(workspace: Workspace, guard: Guard, signal: AbortSignal): Reach {
  return { guard, signal, catalogOf: (root) => catalogOf(workspace, root) };
}

import type { Root } from '../policy/rule.ts';
import { Catalog } from '../watch/catalog.ts';
import type { SharedRoot } from './shared-roots.ts';
import type { Workspace } from './workspace.ts';

export function createCatalog(root: SharedRoot): Catalog {
  return new Catalog(root.path, root.poll);
}

export function catalogOf(workspace: Workspace, root: Root): Catalog {
  return workspace.shared(root).service(createCatalog);
}

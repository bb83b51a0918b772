import type { Guard } from '../files/guard.ts';
import { Effort } from '../search/effort.ts';
import { ContentIndex } from '../search/index/content-index.ts';
import { SignerPool } from '../search/index/signer.ts';
import type { Searcher } from '../search/select-areas.ts';
import { Skipped } from '../search/skipped.ts';
import { createCatalog } from './catalogs.ts';
import type { SharedRoot } from './shared-roots.ts';
import type { Workspace } from './workspace.ts';

/** The roots of a process share its cores. */
const signer = new SignerPool();

function createIndex(root: SharedRoot): ContentIndex {
  return new ContentIndex(root.path, root.service(createCatalog), signer);
}

/** What one call of search works with. */
export function searcherFor(workspace: Workspace, guard: Guard, signal: AbortSignal): Searcher {
  return {
    guard,
    effort: new Effort(signal),
    skipped: new Skipped(),
    indexOf: (root) => workspace.shared(root).service(createIndex),
  };
}

import path from 'node:path';
import { pacer } from '../base/scheduling.ts';
import { purgeJournal, sizeOfJournal } from '../journal/purge.ts';
import { cacheFolderName } from '../system/disk-cache.ts';
import { namesInFolder, remove, statOrNone } from '../system/files.ts';
import type { Engine } from './engine.ts';
import type { StorageView } from './views.ts';

/** What a purge would remove. */
export async function measureStorage({ journal, stateFolder }: Engine): Promise<StorageView> {
  const pace = pacer();
  let cacheBytes = 0;
  for (const file of cacheFiles(stateFolder)) {
    cacheBytes += statOrNone(file)?.size ?? 0;
    await pace();
  }
  return { ...(await sizeOfJournal(journal)), cacheBytes };
}

/** Forgets all finished changes, and empties the caches. The audit log, trust and what was set aside stay. */
export async function purgeAll(engine: Engine): Promise<StorageView> {
  const purged = await measureStorage(engine);
  await purgeJournal(engine.journal);
  const pace = pacer();
  for (const file of cacheFiles(engine.stateFolder)) {
    remove(file);
    await pace();
  }
  return purged;
}

function cacheFiles(stateFolder: string): string[] {
  const inside = (folder: string): string[] => namesInFolder(folder).map((name) => path.join(folder, name));
  return inside(path.join(stateFolder, cacheFolderName)).flatMap(inside);
}

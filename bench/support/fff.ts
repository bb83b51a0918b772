import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { peerPath } from './servers.ts';

/** fff's finder, in this process, once it has scanned, indexed and begun to watch a tree. The caller destroys it. */
export async function startFinder(tree: string) {
  const { FileFinder } = await import(pathToFileURL(peerPath('@ff-labs/fff-node')).href);
  const finder = FileFinder.create({ basePath: tree, aiMode: true }).value;
  const isReady = ({ isWarmupComplete, isWatcherReady }: any) => isWarmupComplete && isWatcherReady;
  while (!isReady(finder.getScanProgress().value)) await sleep(5);
  return finder;
}

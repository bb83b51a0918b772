import { nameOf } from '../../../base/relative-paths.ts';
import type { Scope } from '../scope.ts';

export interface Version {
  path: string;
  id: string;
}

/**
 * Both names of each protected file that has moved with its folder: it is gone from one place, and is at another with the
 * same name and content, still protected. Staging that shows nothing new, and leaving it out would halve the move.
 */
export function protectedMoves(scope: Scope, gone: readonly Version[], arrived: readonly Version[]): Set<string> {
  const keyOf = ({ path, id }: Version): string => `${id} ${nameOf(path)}`;
  const sources = gone.filter(({ path }) => scope.isOnlySecret(path));
  const moved = new Set<string>();
  for (const target of arrived.filter(({ path }) => scope.isOnlySecret(path))) {
    const source = sources.find((each) => keyOf(each) === keyOf(target) && !moved.has(each.path));
    if (source) moved.add(source.path).add(target.path);
  }
  return moved;
}

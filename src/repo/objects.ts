import { nodeCrypto } from '../base/digest.ts';
import { objectFormatOf } from './blobs.ts';
import type { Git } from './git.ts';

export interface GitObject {
  id: string;
  type: string;
  size: number;
}

/** The object that each name leads to, or nothing. */
export async function findObjects(git: Git, names: readonly string[]): Promise<(GitObject | undefined)[]> {
  if (names.length === 0) return [];
  const input = names.map((name) => `${/[\n\r]/.test(name) ? '' : name}\n`).join('');
  const lines = (await git.text(['cat-file', '--batch-check'], { input })).split('\n');
  return names.map((_, index) => {
    const [, id, type, size] = /^([\da-f]{40,}) (\w+) (\d+)$/.exec(lines[index]!) ?? [];
    return id === undefined ? undefined : { id, type: type!, size: Number(size) };
  });
}

/** The id of the empty blob or tree, which every repository knows. */
export function emptyObject(git: Git, type: 'blob' | 'tree'): string {
  return nodeCrypto().createHash(objectFormatOf(git)).update(`${type} 0\0`).digest('hex');
}

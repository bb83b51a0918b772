import { nodeCrypto } from '../base/digest.ts';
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

/** The raw bytes of those blobs that exist, by id. */
export async function readBlobs(git: Git, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const input = [...new Set(ids)].map((id) => `${id}\n`).join('');
  const bytes = Buffer.from(await git.text(['cat-file', '--batch'], { input, encoding: 'latin1' }), 'latin1');
  for (let at = 0; at < bytes.length;) {
    const start = bytes.indexOf(0x0a, at) + 1;
    const [id, , size] = bytes.toString('latin1', at, start - 1).split(' ');
    if (size !== undefined) blobs.set(id!, bytes.subarray(start, start + Number(size)));
    at = size === undefined ? start : start + Number(size) + 1;
  }
  return blobs;
}

/** The id of the empty blob or tree, which every repository knows. */
export function emptyObject({ config }: Git, type: 'blob' | 'tree'): string {
  const algorithm = config.get('extensions.objectformat') ?? 'sha1';
  return nodeCrypto().createHash(algorithm).update(`${type} 0\0`).digest('hex');
}

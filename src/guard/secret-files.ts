import { LRUCache } from 'lru-cache';
import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { childOf, isWithin } from '../base/paths.ts';
import { isWithinTick, stampOf } from '../base/stamp.ts';
import type { Root } from '../policy/rule.ts';
import { looksSecret, type SecretKind } from '../policy/secrets.ts';
import { openVerified } from '../system/descriptor.ts';
import type { FileHandle } from '../system/file-handle.ts';
import { exists, statOrNone } from '../system/files.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';

/** Makes the function by which a policy learns whether a path with an ambiguous name holds a secret. */
export function secretFinder(roots: readonly Root[]): (absolute: string, kind: SecretKind) => boolean {
  const known = new LRUCache<string, boolean>({ max: 2000 });
  return (absolute, kind) => {
    let stats = lstatOrNone(absolute);
    // Python's virtual environments are often called `.env`, and `example.env` shows what to fill in.
    if (kind === 'env')
      return stats?.isDirectory()
        ? !exists(childOf(absolute, 'pyvenv.cfg'))
        : !/(^|[-_.])(example|sample|template)\.env$/i.test(path.basename(absolute));
    // Nothing is told of a file outside the roots, and a link there cannot be read anyway.
    if (stats?.isSymbolicLink() && roots.some((root) => isWithin(realPath(absolute), root.path)))
      stats = statOrNone(absolute);
    // What is in a folder is judged under its own name.
    if (!stats?.isFile()) return false;
    const key = `${kind} ${stampOf(stats)} ${absolute}`;
    const isSecret =
      known.get(key) ??
      unlessFailing(() => openVerified(realPath(absolute)).use((file) => isSecretFile(file, kind))) ??
      true;
    if (!isWithinTick(stats.ctimeMs)) known.set(key, isSecret);
    return isSecret;
  };
}

/** A large file passes only by its first bytes, since a secret could lie anywhere in it. */
export function isSecretFile(file: FileHandle, kind: SecretKind): boolean {
  return file.size <= limits.hashedBytes
    ? looksSecret(file.read(), kind)
    : kind !== 'key' || looksSecret(file.read(0, 4), kind);
}

import path from 'node:path';
import { nodeCrypto } from '../base/digest.ts';
import { unlessFailing } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import { stampOf } from '../base/stamp.ts';
import { childrenOf } from '../guard/visibility.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import { objectFormatOf } from './config.ts';
import type { Git } from './git.ts';
import type { Repository } from './repository.ts';
import type { GitEnvironment } from './start-git.ts';

const stampsByHost = new WeakMap<GitEnvironment, Map<string, string>>();

/** Differs once a repository has gained or lost an object. It is taken once for a host, which lasts for one call. */
export function objectsStamp({ commonDirectory }: Repository, host: GitEnvironment): string {
  const known = stampsByHost.get(host) ?? new Map<string, string>();
  stampsByHost.set(host, known);
  if (!known.has(commonDirectory)) known.set(commonDirectory, stampOfObjects(commonDirectory));
  return known.get(commonDirectory)!;
}

function stampOfObjects(commonDirectory: string): string {
  const objects = realPath(path.join(commonDirectory, 'objects'));
  const folders = (unlessFailing(() => childrenOf(objects)) ?? []).map(({ name }) =>
    lstatOrNone(childOf(objects, name)),
  );
  return folders.map((stats) => stats && stampOf(stats)).join();
}

export { objectFormatOf };

/** A hash that has yet to be given a blob's bytes. */
export function blobHash(format: string, size: number): ReturnType<ReturnType<typeof nodeCrypto>['createHash']> {
  return nodeCrypto().createHash(format).update(`blob ${size}\0`);
}

/** Those of some blobs that the repository has. */
export async function presentBlobs(git: Git, ids: readonly string[]): Promise<Set<string>> {
  const input = `${ids.join('\n')}\n`;
  const { stdout } = await git.run(['cat-file', '--buffer', '--batch-check=%(objectname)'], { input });
  return new Set(stdout.split('\n'));
}

/** The bytes of those blobs that the repository still has whole. */
export async function readBlobs(git: Git, ids: readonly string[]): Promise<Map<string, Buffer>> {
  if (ids.length === 0) return new Map();
  const chunks: Buffer[] = [];
  await git.run(['cat-file', '--buffer', '--batch'], {
    input: `${[...new Set(ids)].join('\n')}\n`,
    maxBytes: 0,
    stopWhenFull: false,
    onOutput: (chunk) => chunks.push(chunk),
  });
  const all = Buffer.concat(chunks);
  const blobs = new Map<string, Buffer>();
  for (let at = 0, end = all.indexOf('\n'); end !== -1; end = all.indexOf('\n', at)) {
    const [, id, size] = /^([\da-f]+) blob (\d+)$/.exec(all.toString('latin1', at, end)) ?? [];
    at = end + 1;
    if (id === undefined) continue;
    const bytes = all.subarray(at, (at += Number(size)));
    if (blobHash(objectFormatOf(git), bytes.length).update(bytes).digest('hex') === id) blobs.set(id, bytes);
  }
  return blobs;
}

/** The tracked files whose status differs from what the index remembers, even if their content does not. */
export function touchedFiles(git: Git, pathspecs: readonly string[] = [], cwd = git.repository.top): Promise<string[]> {
  return git.records(
    ['diff-files', '-z', '--name-only', '--no-relative', '--ignore-submodules=all', '--', ...pathspecs],
    { cwd },
  );
}

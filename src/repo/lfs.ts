import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { exists, textIn } from '../system/files.ts';
import type { Repository } from './repository.ts';

/** What `git lfs install` writes. A message may hold no character that the shell would expand. */
const message = String.raw`(?:[\w '.,;/()%:-]|\\n)*`;
const stockHook = new RegExp(
  String.raw`^#!/bin/sh\n(?:command -v git-lfs >/dev/null 2>&1 \|\| \{ (?:echo|printf) >&2(?: "${message}")+; exit [02]; \}\n)?git lfs (?:pre-push|post-checkout|post-commit|post-merge) "\$@"\n?$`,
);

/** Whether a hook is LFS's own, in a place that no client can write. */
export function isStockHook({ commonDirectory }: Repository, file: string): boolean {
  return path.dirname(file) === path.join(commonDirectory, 'hooks') && stockHook.test(textIn(file) ?? '');
}

export function isStockFilter(key: string, command: string): boolean {
  return (
    key.startsWith('filter.lfs.') && /^git-lfs ((clean|smudge( --skip)?) -- %f|filter-process( --skip)?)$/.test(command)
  );
}

/**
 * Settings under which LFS uses the objects that it has, and leaves a pointer for any other. It has no switch for that
 * and does not heed git's list of transports, so it is given a plain file for a server.
 */
export function offlineLfs({ gitDirectory }: Repository): Record<string, string> {
  return { 'lfs.url': pathToFileURL(path.join(gitDirectory, 'HEAD')).href, 'lfs.skipDownloadErrors': 'true' };
}

export function holdsLfsObjects({ commonDirectory }: Repository): boolean {
  return exists(path.join(commonDirectory, 'lfs', 'objects'));
}

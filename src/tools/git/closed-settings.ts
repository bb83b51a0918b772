import path from 'node:path';
import { isWithin, resolveTyped } from '../../base/paths.ts';
import { homeOf, type Setting } from '../../repo/config.ts';
import { realPath } from '../../system/real-path.ts';
import type { Context } from './context.ts';

type Place = Pick<Context, 'git' | 'scope'>;

/** A repository can include any file as config. */
export function isInClosedFile({ git, scope }: Place, { file, isUsers }: Setting): boolean {
  return (
    !isUsers && file !== '' && !isWithin(file, git.repository.commonDirectory) && !scope.policy.allows('read', file)
  );
}

/** Whether a setting names an included file or a local remote that a rule denies. */
export function namesDeniedPath({ git, scope }: Place, { key, value, file }: Setting): boolean {
  const isInclude = /^include(if\..+)?\.path$/s.test(key);
  if (!isInclude && (!/^remote\..+\.(push)?url$/s.test(key) || /^(?!file:)[^/]{2,}:/.test(value))) return false;
  const from = isInclude ? path.dirname(file) : scope.top;
  const spelled = resolveTyped(value.replace(/^file:\/\//, ''), from, homeOf(git.host.environment));
  return [spelled, realPath(spelled)].some(
    (each) => scope.policy.refusal('read', each, isInclude ? 'file' : 'directory')?.kind === 'deny',
  );
}

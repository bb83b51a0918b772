import path from 'node:path';
import { isWithin, resolveTyped } from '../../base/paths.ts';
import { homeOf, type Setting } from '../../repo/config.ts';
import { realPath } from '../../system/real-path.ts';
import type { Context } from './context.ts';

type Place = Pick<Context, 'git'> & { scope: Pick<Context['scope'], 'policy' | 'top'> };

/** A repository can include any file as config. */
export function isInClosedFile({ git, scope }: Place, { file, isUsers }: Setting): boolean {
  return (
    !isUsers && file !== '' && !isWithin(file, git.repository.commonDirectory) && !scope.policy.allows('read', file)
  );
}

/** The remotes of which only such a file tells. */
export function closedRemotes(place: Place): string[] {
  const [open, closed] = [new Set<string>(), new Set<string>()];
  for (const setting of place.git.config.settings) {
    const name = /^remote\.(.+)\.\w+$/s.exec(setting.key)?.[1];
    if (name !== undefined) (isInClosedFile(place, setting) ? closed : open).add(name);
  }
  return [...closed].filter((name) => !open.has(name));
}

/** Git copies the name of such a remote into the settings of a branch that tracks it. */
export function namesClosedRemote(place: Place, { key, value }: Setting): boolean {
  return /^branch\..+\.(push)?remote$/s.test(key) && closedRemotes(place).includes(value);
}

/** Masks those names where git tells what a branch tracks, and in its advice about that. */
export function withoutClosedRemoteNames(place: Place, text: string): string {
  return text.replace(/(?<=set up to track |^ +git (?:push|branch) |^hint: {3}).*/gim, (rest) =>
    rest.replace(/[^ '=]+/g, (word) => {
      const name = closedRemotes(place).find((each) => `${word}/`.startsWith(`${each}/`));
      return name === undefined ? word : `***${word.slice(name.length)}`;
    }),
  );
}

/** Whether a setting names a file, a folder or a local remote that a rule denies. */
export function namesDeniedPath({ git, scope }: Place, { key, value, file }: Setting): boolean {
  if (!/(url|remote|pushdefault|path|file|template|directory)$/.test(key) || /^(?!file:)[^/]{2,}:/.test(value))
    return false;
  if (/^(|\.)$/.test(value) || git.config.get(`remote.${value}.url`) !== undefined) return false;
  const starts = [scope.top, ...(/^include(if\..+)?\.path$/s.test(key) ? [path.dirname(file)] : [])];
  const spelled = starts.map((from) =>
    resolveTyped(value.replace(/^file:\/\//, ''), from, homeOf(git.host.environment)),
  );
  const type = /(url|remote|pushdefault|hookspath|directory)$/.test(key) ? 'directory' : 'file';
  return [...spelled, ...spelled.map((each) => realPath(each))].some(
    (each) => scope.policy.refusal('read', each, type)?.kind === 'deny',
  );
}

/** The same, for what may be a remote's URL. */
export function isDeniedRemote(place: Place, url: string): boolean {
  return namesDeniedPath(place, { key: 'url', value: url, file: '', scope: 'local', isUsers: false });
}

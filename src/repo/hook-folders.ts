import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { isWithin, resolveTyped } from '../base/paths.ts';
import { foldForDenial } from '../policy/names.ts';
import { direntsAt } from '../system/descriptor.ts';
import { realPath } from '../system/real-path.ts';
import { homeOf, maySet, readConfig, usualFiles } from './config.ts';
import { findRepository, repositoryToBe, type Repository } from './repository.ts';
import type { GitEnvironment } from './start-git.ts';

/** A link on the way to the folder counts too. */
interface HookTest {
  (real: string, isLink: boolean): boolean;
  /** The folders of the files that hooks link to, or that git's config includes. */
  linkedIn?: ReadonlySet<string>;
  /** The files and folders that it was made from. */
  places?: readonly string[];
}

/**
 * Gives a test for whether a real path can make git run something, in the repository around any of these folders: a
 * hook, by `core.hooksPath` or by a link, or a file that git reads as config.
 */
export async function configuredHooks(folders: Iterable<string>, host: GitEnvironment): Promise<HookTest | undefined> {
  const repositories = new Map<string, Repository>();
  for (const folder of new Set(folders)) {
    // With no repository, the user's own config may still name a folder.
    const repository = findRepository(folder) ?? repositoryToBe(host.roots[0] ?? folder);
    repositories.set(repository.top, repository);
  }
  const [tests, linked, hookFolders]: [HookTest[], string[], string[]] = [[], [], []];
  const addFolder = (named: string, { top }: Repository): void => {
    const places = [named, realPath(named)].map((each) => foldForDenial(each));
    hookFolders.push(realPath(named));
    // Where the folder holds the whole work tree, only what is named like a hook counts.
    const isWide = isWithin(top, named) || isWithin(top, realPath(named));
    if (!isWide) linked.push(...linkedHooks(named));
    tests.push((real, isLink) => {
      const folded = foldForDenial(real);
      if (isLink && places.some((place) => isWithin(place, folded))) return true;
      return places.some((place) =>
        isWide
          ? path.dirname(folded) === place && /^[a-z\d]+(-[a-z]+)*$/.test(path.basename(folded))
          : isWithin(folded, place),
      );
    });
  };
  const addConfigFiles = (files: readonly string[], { commonDirectory }: Repository): void => {
    const isInReach = (file: string): boolean =>
      !isWithin(file, commonDirectory) && host.roots.some((root) => isWithin(file, root));
    linked.push(...files.flatMap((named) => [named, realPath(named)]).filter(isInReach));
  };
  for (const repository of repositories.values()) {
    const usual = path.join(repository.commonDirectory, 'hooks');
    if (realPath(usual) === usual) linked.push(...linkedHooks(usual));
    else addFolder(usual, repository);
    addConfigFiles(usualFiles(repository, host.environment), repository);
    if (!maySet(repository, host.environment, /hookspath/i)) continue;
    // A git that is missing, or cannot read its config, runs no hook.
    const config = await readConfig(repository, host).catch(() => undefined);
    addConfigFiles(config?.files ?? [], repository);
    for (const { key, value } of config ? [...config.settings, ...config.dormant] : []) {
      if (key === 'core.hookspath' && value !== '')
        addFolder(resolveTyped(value, repository.top, homeOf(host.environment)), repository);
    }
  }
  if (tests.length + linked.length === 0) return undefined;
  const targets = new Set(linked.map((each) => foldForDenial(each)));
  const isHook: HookTest = (real, isLink) =>
    targets.has(foldForDenial(real)) ||
    (isLink && [...targets].some((target) => isWithin(target, foldForDenial(real)))) ||
    tests.some((test) => test(real, isLink));
  isHook.linkedIn = new Set(linked.map((each) => path.dirname(each)));
  isHook.places = [...hookFolders, ...linked];
  return isHook;
}

/** Projects often keep a hook in the work tree, and link to it. */
function linkedHooks(folder: string): string[] {
  const links = (unlessFailing(() => direntsAt(folder)) ?? []).filter((entry) => entry.isSymbolicLink());
  return links.map(({ name }) => realPath(path.join(folder, name)));
}

import path from 'node:path';
import { sha256 } from '../base/digest.ts';
import { unlessFailing } from '../base/errors.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { direntsAt, linkTargetAt } from '../system/descriptor.ts';
import { isProgram } from '../system/environment.ts';
import { bytesIn, exists, namesInFolder, textIn } from '../system/files.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import type { Git } from './git.ts';
import { isStockHook } from './lfs.ts';
import type { Purpose } from './programs.ts';

const onIndex = ['post-index-change'];
const onRefs = ['reference-transaction'];
const onCheckout = [...onIndex, ...onRefs, 'post-checkout'];
const onCommit = [...onIndex, ...onRefs, 'pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];
const onMerge = [...onCommit, 'pre-merge-commit', 'post-merge'];
const onPatch = ['applypatch-msg', 'pre-applypatch', 'post-applypatch'];
const onRebase = [...onCommit, ...onPatch, 'post-checkout', 'pre-rebase', 'post-rewrite'];
const onReceive = ['pre-receive', 'update', 'proc-receive', 'post-receive', 'post-update', 'push-to-checkout'];
const committing: Purpose[] = ['filter', 'sign', 'commit'];

/** The hooks (githooks(5)) and kinds of program that each command can run. `receive` is the far end of a local push. */
const triggers = {
  init: [[], []],
  config: [[], []],
  apply: [onIndex, ['filter', 'merge']],
  am: [
    [...onCommit, ...onPatch],
    [...committing, 'merge'],
  ],
  bisect: [onCheckout, ['filter']],
  'update-index': [onIndex, ['filter']],
  'sparse-checkout': [onIndex, ['filter']],
  submodule: [onIndex, ['filter']],
  lfs: [onIndex, ['filter', 'network']],
  remote: [onRefs, ['network']],
  'ls-remote': [[], ['network']],
  add: [onIndex, ['filter']],
  rm: [onIndex, ['filter']],
  mv: [onIndex, []],
  clean: [[], []],
  restore: [onCheckout, ['filter']],
  reset: [[...onIndex, ...onRefs], ['filter']],
  stash: [onCheckout, ['filter', 'merge']],
  switch: [onCheckout, ['filter']],
  checkout: [onCheckout, ['filter']],
  worktree: [onCheckout, ['filter']],
  branch: [onRefs, []],
  tag: [onRefs, ['sign']],
  commit: [[...onCommit, 'post-rewrite'], committing],
  merge: [onMerge, [...committing, 'merge']],
  'fast-forward': [
    [...onIndex, ...onRefs, 'post-merge'],
    ['filter', 'sign', 'merge'],
  ],
  rebase: [onRebase, [...committing, 'merge']],
  'cherry-pick': [onCommit, [...committing, 'merge']],
  revert: [onCommit, [...committing, 'merge']],
  fetch: [onRefs, ['network']],
  clone: [onRefs, ['network']],
  push: [
    [...onRefs, 'pre-push'],
    ['network', 'sign'],
  ],
  receive: [[...onRefs, ...onReceive, 'pre-auto-gc'], ['network']],
} satisfies Record<string, [hooks: string[], purposes: Purpose[]]>;

export type Trigger = keyof typeof triggers;

/** What the hook managers read: their stubs in the hooks folder stay the same while these change. */
const managersFile =
  /^\.?(lefthook(-local)?\.\w+|pre-commit-config\.ya?ml|huskyrc.*|husky\.config\..*|simple-git-hooks\..*|overcommit\.yml)$/;
const managersFolders = ['.husky', '.lefthook', '.lefthook-local'];
const deepestHookFolder = 3;

/** The untrusted hooks and programs that some commands would run, in words for the user. */
export async function wouldRun(git: Git, commands = Object.keys(triggers) as Trigger[]): Promise<string[]> {
  const { folder, isUsers } = git.hooks(commands.join() === 'receive' ? 'receive' : undefined);
  const hookNames = new Set<string>(commands.flatMap((command) => triggers[command][0]));
  const purposes = new Set<Purpose>(['hook', ...commands.flatMap((command) => triggers[command][1])]);
  const hooks = isUsers
    ? []
    : namesInFolder(folder).filter((name) => hookNames.has(name) && isOwnHook(git, path.join(folder, name)));
  const programs = (purposes.has('filter') ? await git.allPrograms() : git.programs).filter(({ purpose }) =>
    purposes.has(purpose),
  );
  const received =
    commands.length > 1 && git.hooks('receive').folder !== folder ? await wouldRun(git, ['receive']) : [];
  const named = programs.map(({ key, command }) => `${key} = ${command}`);
  return [...new Set([...hooks.map((name) => `the ${name} hook`), ...named, ...received])];
}

/** Whether a command has a hook to run, be it the repository's or the user's. */
export function hasHook(git: Git, command: Trigger): boolean {
  const { folder } = git.hooks();
  return triggers[command][0].some((name: string) => isOwnHook(git, path.join(folder, name)));
}

function isOwnHook(git: Git, file: string): boolean {
  return isProgram(file) && !isStockHook(git.repository, file);
}

/**
 * The paths by which a checkout could change what git runs while it runs: the config's files, the hooks, the files
 * that programs name, and every link on the way to any of them. Git runs the sources of hooks only once they are `trusted`.
 */
export async function programPaths(git: Git, trusted: boolean): Promise<string[]> {
  const { folder, isUsers } = git.hooks();
  const manifest = path.join(git.repository.top, 'package.json');
  const sources = [
    ...(isUsers ? [] : [folder]),
    ...(trusted ? await hookSources(git) : []),
    ...(trusted && hooksInManifest(git.repository.top).some(Boolean) ? [manifest] : []),
  ];
  const withLinks = (source: string, depth: number): string[] => [
    ...waysTo(source),
    ...(depth > deepestHookFolder ? [] : (unlessFailing(() => direntsAt(source)) ?? []))
      .filter((entry) => !entry.isFile())
      .flatMap(({ name }) => withLinks(path.join(source, name), depth + 1)),
  ];
  return [
    ...sources.flatMap((source) => withLinks(source, 0)),
    ...[...git.config.files, ...git.provenance.filesNamedBy(git.config)].flatMap((file) => waysTo(file)),
  ];
}

/** A path, where it leads, and each link in between, since any of them could be replaced. */
function waysTo(file: string, seen = new Set<string>()): string[] {
  const real = realPath(file);
  if (real === file) return [file];
  const ways = [file, real];
  for (let up = file; up !== path.dirname(up); up = path.dirname(up)) {
    const at = path.join(realPath(path.dirname(up)), path.basename(up));
    if (seen.has(at) || !lstatOrNone(at)?.isSymbolicLink()) continue;
    // Only the link itself counts, and not all that lies in a folder that it leads to.
    const rest = path.relative(up, file);
    const target = path.resolve(path.dirname(at), linkTargetAt(at).toString(), rest);
    ways.push(path.join(at, rest), ...waysTo(target, seen.add(at)));
  }
  return ways;
}

/** The files and folders that decide what the hooks and programs do. */
export async function hookSources(git: Git): Promise<string[]> {
  const { top } = git.repository;
  const { folder, isUsers } = git.hooks();
  const received = git.hooks('receive').folder;
  const configured = ['', '.config'].flatMap((inner) =>
    namesInFolder(path.join(top, inner))
      .filter((name) => managersFile.test(name))
      .map((name) => path.join(top, inner, name)),
  );
  return [
    // Husky's stubs lie in `_`, and run the scripts beside that folder.
    ...(isUsers ? [] : [path.basename(folder) === '_' ? path.dirname(folder) : folder]),
    ...(received !== folder && exists(received) ? [received] : []),
    ...managersFolders.map((name) => path.join(top, name)),
    ...configured,
    ...(await git.allPrograms()).flatMap((program) => program.files),
  ];
}

export function isManagersFile(absolute: string): boolean {
  return managersFile.test(path.basename(absolute));
}

/** Changes whenever the real content of a hook or program does. Links are followed. */
export async function hookFingerprint(git: Git): Promise<string> {
  const describe = (file: string, depth: number): unknown =>
    digestOf(bytesIn(file)) ??
    (depth > deepestHookFolder
      ? []
      : namesInFolder(file).map((name) => [
          name,
          isProgram(path.join(file, name)),
          describe(path.join(file, name), depth + 1),
        ]));
  const programs = (await git.allPrograms()).map(({ key, command }) => [key, command]);
  const sources = (await hookSources(git)).map((source) => [source, describe(source, 0)]);
  return sha256(JSON.stringify([programs, sources, hooksInManifest(git.repository.top)]));
}

function digestOf(bytes: Buffer | undefined): string | undefined {
  return bytes && sha256(bytes);
}

function hooksInManifest(top: string): unknown[] {
  const manifest = parseJsonIfValid(textIn(path.join(top, 'package.json'))?.trim() ?? '') as
    | Record<string, unknown>
    | undefined;
  return [manifest?.husky, manifest?.['simple-git-hooks'], manifest?.gitHooks];
}

import path from 'node:path';
import { sha256 } from '../base/digest.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { linkTargetAt } from '../system/descriptor.ts';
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

function isOwnHook(git: Git, file: string): boolean {
  return isProgram(file) && !isStockHook(git.repository, file);
}

/** Where the hooks lead that are links, or lie behind one. A checkout could put another program there. */
export function hookTargets(git: Git): string[] {
  const { folder, isUsers } = git.hooks();
  return isUsers
    ? []
    : [folder, realPath(folder), ...namesInFolder(folder).flatMap((name) => hops(path.join(folder, name)))];
}

/** Each link on the way counts, since any of them could be replaced. */
function hops(file: string, left = 8): string[] {
  const at = path.join(realPath(path.dirname(file)), path.basename(file));
  const target = left > 0 && lstatOrNone(at)?.isSymbolicLink() ? linkTargetAt(at).toString() : undefined;
  return [file, at, ...(target === undefined ? [] : hops(path.resolve(path.dirname(at), target), left - 1))];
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

function hooksInManifest(top: string): unknown {
  const manifest = parseJsonIfValid(textIn(path.join(top, 'package.json'))?.trim() ?? '') as
    | Record<string, unknown>
    | undefined;
  return [manifest?.husky, manifest?.['simple-git-hooks'], manifest?.gitHooks];
}

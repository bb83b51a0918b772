import path from 'node:path';
import { childOf } from '../base/paths.ts';
import { bytesIn, namesInFolder, replaceFile } from '../system/files.ts';
import { restoreFiles, savedFolder, withScratchFolder } from '../system/git-files.ts';
import type { Git, RunOptions } from './git.ts';

/** Lends the options that give git an empty work tree, and put it in the folder `relative` of that. */
export function withEmptyWorkTree<Result>(
  git: Git,
  relative: string,
  use: (options: RunOptions) => Promise<Result>,
): Promise<Result> {
  return withScratchFolder((folder) => {
    const cwd = childOf(folder, relative);
    restoreFiles([cwd], { [cwd]: savedFolder });
    return use({ cwd, environment: { GIT_DIR: git.repository.gitDirectory, GIT_WORK_TREE: folder } });
  });
}

/** Lends the options that make git put new objects in a folder which is then dropped. */
export function withSpareObjects<Result>(git: Git, use: (options: RunOptions) => Promise<Result>): Promise<Result> {
  return withScratchFolder((folder) => {
    replaceFile(path.join(folder, 'info', 'alternates'), `${path.join(git.repository.commonDirectory, 'objects')}\n`);
    return use({ environment: { GIT_OBJECT_DIRECTORY: folder } });
  });
}

/** Lends the options under which git finds no object at all. */
export function withoutObjects<Result>(use: (options: RunOptions) => Promise<Result>): Promise<Result> {
  return withScratchFolder((folder) => use({ environment: { GIT_OBJECT_DIRECTORY: folder } }));
}

/** The patches that `git am` would apply, decoded: those of a mailbox, or else those that an unfinished one has left. */
export function patchesInMails(git: Git, mailbox: Buffer | undefined): Promise<Buffer[]> {
  return withScratchFolder(async (scratch) => {
    if (mailbox) await git.text(['mailsplit', '-b', `-o${scratch}`], { input: mailbox });
    const folder = mailbox ? scratch : path.join(git.repository.gitDirectory, 'rebase-apply');
    const first = mailbox ? 0 : Number(git.stateFile('rebase-apply/next'));
    const [message, patch] = [path.join(scratch, 'message'), path.join(scratch, 'patch')];
    const patches: Buffer[] = [];
    for (const name of namesInFolder(folder).filter((each) => /^\d+$/.test(each) && Number(each) >= first)) {
      await git.text(['mailinfo', message, patch], { input: bytesIn(path.join(folder, name)) });
      patches.push(bytesIn(patch) ?? Buffer.alloc(0));
    }
    return patches;
  });
}

// Git's messages for a client from whom a rule hides a path. A line passes only if it is known, so a new wording is
// left out and never let through.
import path from 'node:path';
import type { Context } from '../context.ts';
import { unquote } from '../quoting.ts';

/** How the lines start that name no path. They may hold a ref, a commit's subject or the caller's own words. */
const pathless = anyOf(String.raw`
  \[[^\]]* [\da-f]+\] |\[[\da-f]+\] |[\da-f]+ is the first '?\w+'? commit$|Bisecting: |You need to start by
  HEAD is now at |Previous HEAD position |Switched to |Already on |Reset branch |Updated \d+ paths? from |Preparing worktree
  Already up to date|Updating [\da-f]+\.\.|Fast-forward$|Merge (made by|with strategy) |Automatic merge |Aborting$
  Successfully rebased |Current branch \S+ is up to date|Applying: |Patch failed at |could not (apply|revert) [\da-f]+\.\.\.
  nothing (added )?to commit|no changes added |No local changes |The previous cherry-pick is now empty
  Saved working directory |Dropped |The stash entry is kept|Index was not unstashed|conflicts in index\.
  (Created|Applied|Applying) autostash|Your changes are safe |could not restore untracked files from stash$
  (Your local changes to the following|The following untracked working tree) files would be \w+ by [\w -]+:$
  The following paths? [\w ,/.]+:$|the following files? ha(s|ve) [\w ]+:?$|your local changes would be overwritten by
  Please,? (commit|move or remove) |cannot (rebase|pull with rebase|switch branch)|additionally, your index
  [\w-]+ is not possible because you have unmerged files|Exiting because of an? (unresolved|unfinished)
  You must edit all merge conflicts and then$|mark them as resolved using git add$
  you need to resolve your current index first|You have not concluded your |You do not have |could not detach HEAD$
  (There is )?no (rebase|merge|cherry-pick|revert)[\w -]* (in progress|to abort)|Resolve operation not in progress
  (cherry-pick|revert) (failed|is already in progress)$|It (looks like 'git am'|seems that there is already a rebase)
  previous rebase directory |Not possible to fast-forward|refusing to merge unrelated |Cannot do a \w+ reset in
  Could not reset index file to |a branch named |invalid (reference|upstream)|pathspec '[^:]|No valid patches in input
  gpg failed to sign |failed to write commit object$|Author identity unknown$|\*\*\* Please tell me who you are
  Aborting commit due to |cannot do a partial commit |Unable to create '.*index\.lock': `);

/** Lines with one path each. */
const withPath = [
  /^\t(.+)$/,
  /^(?:Entry|Path|Untracked working tree file) '(.+)' (?:not uptodate|would be|is unmerged)/i,
  /^(.+): (?:patch does not apply|does not (?:exist in|match) index|already exists in (?:index|working directory))$/,
  /^patch failed: (.+):\d+$/,
  /^(.+) already exists, no checkout$/,
  /^CONFLICT \([\w/]+\): Merge conflict in (.+)$/,
];

function anyOf(lines: string): RegExp {
  return new RegExp(`^(${lines.trim().split(/\n\s*/).join('|')})`, 'i');
}

/** The lines that are known to name no path, or only one that the client may read. */
export function knownLines({ scope, cwd }: Pick<Context, 'scope' | 'cwd'>, text: string): string[] {
  // Git prints some paths from the top, and some from the folder in which it runs.
  const isReadable = (name: string): boolean => {
    const readings = ['', scope.relative(cwd)].map((from) => path.posix.join(from, unquote(name)).replace(/\/$/, ''));
    // With a space, it could be a label and a path, or several paths.
    return (
      readings.every((each) => !scope.refusal(each)) && (!/\s/.test(name) || readings.some((each) => scope.stat(each)))
    );
  };
  // What stands before a carriage return is progress.
  const lines = text.split('\n').map((line) => line.replace(/^.*\r(.\[K| *)/s, ''));
  return lines.filter((line) => {
    const sentence = line.replace(/^(error|fatal|warning): /, '');
    const named = withPath.map((pattern) => pattern.exec(sentence)?.[1]).find((name) => name !== undefined);
    return named === undefined ? pathless.test(sentence) : isReadable(named);
  });
}

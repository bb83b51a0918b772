import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import type { CommandName, InspectingName } from '../../src/tools/git/table.ts';
import { Sandbox } from '../support/sandbox.ts';
import { script } from './support.ts';

/** In the name and the content of all that a narrow client may not read. */
export const marker = 'MARKER';

const history = `
text() { for n in 1 2 3 4 5 6 7 8 9 10 11 12; do echo "$1 $n"; done; }
save() { git add -Af .; git commit -qm "$1"; }
git init -q lib; (cd lib; text lib > l; save One; echo more >> l; save Two)
git init -q app; cd app
mkdir src old vault
text a > a; text b > src/b; text c > old/c; text q > quiet; text r > fixed; text f > shape
text ${marker} > vault/${marker}; printf '*.log\\nbuilt\\n' > .gitignore; echo '*.crlf text eol=crlf' > .gitattributes
printf 'x\\r\\ny\\r\\n' > w.crlf; ln -s a link
git -c protocol.file.allow=always submodule -q add ../lib sub
save First; git tag -am v1 v1
git switch -qc clash; sed -i 's/a 3/clash/' a; save Clash; text n > old/new; save New
git switch -qc moved main; git mv old pkg; save Move
git switch -qc shapes main; rm shape; mkdir shape; text s > shape/s; text built > built; chmod +x a; save Shapes
git switch -qc closed main; echo ${marker} >> vault/${marker}; save Vault; echo more >> fixed; save Fixed
git switch -q main; sed -i 's/a 3/main/' a; save Second; echo more >> src/b; save Third
git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git branch -qu origin/main
git clone -q ../origin.git ../peer; (cd ../peer; echo peer >> src/b; text p > p; save Peer; git push -q origin main main:extra :closed)
git worktree add -q ../linked moved; git worktree add -q --detach ../gone; rm -r ../gone
echo stashed >> src/b; git stash -q
git update-index --assume-unchanged quiet; echo local >> quiet
echo ignored > built; echo log > src/x.log; mkdir empty; echo new > loose; echo ${marker} > vault/${marker}-new
chmod 600 src/b
`;

const oddSettings = [
  'commit.verbose 2',
  'merge.conflictStyle diff3',
  'pull.rebase true',
  'rebase.autoStash true',
  'core.autocrlf input',
  'diff.renames copies',
  'status.showUntrackedFiles no',
  'merge.ff false',
  'fetch.prune true',
  'core.splitIndex true',
  'diff.noprefix true',
];

/** `app`, with a remote, a submodule, work trees and local changes. Its git has a clock that stands still, so ids repeat. */
export function untidySandbox(random: (below: number) => number) {
  const settings = oddSettings.filter(() => random(4) === 0);
  const real = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  return () => {
    const sandbox = new Sandbox();
    const date = '1700000000 +0000';
    script(sandbox, '../bin/git', `GIT_AUTHOR_DATE='${date}' GIT_COMMITTER_DATE='${date}' exec '${real}' "$@"`);
    sandbox.env.PATH = `${sandbox.path('../bin')}:${sandbox.env.PATH}`;
    shell(sandbox, [history, ...settings.map((setting) => `git config ${setting}`)].join('\n'), '.');
    return sandbox;
  };
}

export function shell(sandbox: Sandbox, text: string, cwd = 'app') {
  const env = { ...sandbox.env, GIT_OPTIONAL_LOCKS: '0' };
  return execFileSync('sh', ['-ec', text], { cwd: sandbox.path(cwd), env, encoding: 'utf8', stdio: 'pipe' });
}

/** Refs, stashes, index, config, unfinished operations and files, as real git and the disk have them. */
export function stateOf(sandbox: Sandbox) {
  const git = shell(
    sandbox,
    `git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git stash list --format='%H %gs'; git ls-files -sv
     git config --local --list; git worktree list --porcelain
     printf 'MERGE_HEAD\\nCHERRY_PICK_HEAD\\nREVERT_HEAD\\n' | git cat-file --batch-check
     ls .git | grep -E '^(rebase-|sequencer|BISECT_START|shallow)' || true`,
  );
  const folders = ['app', 'linked', 'another'].filter((folder) => sandbox.exists(folder));
  return {
    git: git.replaceAll(sandbox.root, '').split('\n'),
    files: Object.fromEntries(folders.flatMap((folder) => filesIn(sandbox, folder))),
  };
}

function filesIn(sandbox: Sandbox, folder: string): [string, string][] {
  return fs.readdirSync(sandbox.path(folder), { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const name = `${folder}/${entry.name}`;
    if (entry.name === '.git') return [];
    if (entry.isDirectory()) return [[`${name}/`, ''], ...filesIn(sandbox, name)];
    if (entry.isSymbolicLink()) return [[name, `-> ${fs.readlinkSync(sandbox.path(name))}`]];
    // The conflict markers of an octopus merge have random names.
    const content = sandbox.read(name).replace(/\.merge_file_\w+/g, '.merge_file');
    return [[name, `${(fs.statSync(sandbox.path(name)).mode & 0o777).toString(8)} ${content}`]];
  });
}

export const editedFiles = ['a', 'src/b', 'old/c', 'loose', 'src/more', 'w.crlf'];

/** What each placeholder in the lines below may stand for. */
export const choices: Record<string, string[]> = {
  COMMIT: ['main', 'clash', 'moved', 'shapes', 'closed', 'v1', 'HEAD~1', 'origin/main', 'topic', 'clash~1'],
  BRANCH: ['main', 'clash', 'shapes', 'closed', 'topic', 'extra'],
  PATH: ['.', 'a', 'src', 'old', 'loose', 'shape', 'quiet', '*', 'w.crlf', 'fixed', 's*'],
};

export const patch =
  'diff --git a/src/b b/src/b\n--- a/src/b\n+++ b/src/b\n@@ -1,3 +1,3 @@\n b 1\n-b 2\n+patched\n b 3\n';
export const mail = `From: A <a@example.com>\nDate: Tue, 14 Nov 2023 22:13:20 +0000\nSubject: Mailed\n\n---\n${patch}`;
export const todo = 'pick HEAD\nfixup HEAD~1\n';

/** Arguments for each changing command of the table. Those that make a new repository, and LFS, have tests of their own. */
export const lines: Record<
  Exclude<CommandName, InspectingName | 'init' | 'clone' | `lfs ${string}` | 'submodule add'>,
  string
> = {
  branch: 'topic COMMIT|-D BRANCH|-f BRANCH COMMIT|-M BRANCH topic|-u origin/main|-d BRANCH',
  tag: 't COMMIT|-f v1 COMMIT|-d v1|-am note t',
  config: 'pull.rebase false|user.name Other|--unset pull.rebase',
  'remote add': 'peer ../peer',
  'remote set-url': 'peer ../origin.git',
  'remote rename': 'peer other',
  'remote remove': 'peer|other',
  'stash drop': '',
  'stash clear': '',
  'worktree prune': '',
  'submodule init': '',
  add: 'PATH|-A|-u|-N PATH|-f PATH|--chmod=+x a|--renormalize .|-A|-A',
  'update-index': '--assume-unchanged a|--no-assume-unchanged quiet|--no-assume-unchanged a|--skip-worktree old/c',
  commit: '-m c|-am c|--amend -m again|-m c PATH|-a --fixup=HEAD|-a -C COMMIT|-am c|-i -m c PATH',
  rm: '-r PATH|-rf PATH|-r --cached PATH',
  mv: 'a renamed|old src|-f loose a|src/b old',
  apply: '|--cached|-R|--index|--3way',
  am: '|-3|--abort|--skip|--continue',
  restore: 'PATH|--staged PATH|-s COMMIT PATH|-SW -s COMMIT PATH|--theirs PATH',
  reset: '|--hard|--hard COMMIT|--soft COMMIT|COMMIT|--keep COMMIT|--merge|COMMIT -- PATH|--hard',
  clean: '-f|-fd|-fdx|-fX|-fd PATH',
  switch: 'BRANCH|-f BRANCH|-c topic|-C topic COMMIT|--detach COMMIT|-m BRANCH|-',
  checkout: 'BRANCH|-f COMMIT|COMMIT -- PATH|-- PATH|-B topic|--orphan lone',
  'stash push': '|-u|-k|-- PATH|-a',
  'stash apply': '|--index',
  'stash pop': '|--index',
  'stash branch': 'topic',
  merge:
    'COMMIT|COMMIT|--no-ff COMMIT|--squash COMMIT|--abort|--continue|--autostash COMMIT|-X theirs COMMIT|COMMIT COMMIT',
  rebase:
    'COMMIT|--autostash COMMIT|--abort|--skip|--continue|--onto COMMIT HEAD~1|-i --autosquash v1|-r COMMIT|-i HEAD~2',
  'cherry-pick': 'COMMIT|-n COMMIT|v1..clash|--abort|--skip|--continue',
  revert: '--no-edit COMMIT|-n HEAD|--abort',
  'bisect start': 'HEAD v1',
  'bisect good': '',
  'bisect bad': '',
  'bisect skip': '',
  'bisect reset': '',
  'worktree add': '../another BRANCH|--detach ../another|../another',
  'worktree remove': '../another|-f ../linked|../linked',
  'sparse-checkout init': '--cone',
  'sparse-checkout set': 'src vault sub',
  'sparse-checkout add': 'old',
  'sparse-checkout disable': '|',
  fetch: '|--prune|--all|origin +clash:topic|--tags -f|origin main extra',
  pull: '|--rebase|--no-rebase|--ff-only|--no-rebase origin BRANCH|--rebase --autostash',
  push: '|-f origin HEAD:refs/heads/extra|origin BRANCH|-d origin extra',
  'ls-remote': '',
  'remote show': 'origin',
  'remote prune': 'origin',
  'remote update': '',
  'remote set-head': 'origin -a',
  'submodule update': '',
};

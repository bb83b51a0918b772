import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import type { CommandName, InspectingName } from '../../src/tools/git/table.ts';
import { needs } from '../support/needs.ts';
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
git switch -qc clash; sed -i.old 's/a 3/clash/' a; rm a.old; save Clash; text n > old/new; save New
git switch -qc moved main; git mv old pkg; save Move
git switch -qc shapes main; rm shape; mkdir shape; text s > shape/s; text built > built; chmod +x a; save Shapes
git switch -qc closed main; echo ${marker} >> vault/${marker}; save Vault; echo more >> fixed; save Fixed
git switch -q main; sed -i.old 's/a 3/main/' a; rm a.old; save Second; echo more >> src/b; save Third
git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git branch -qu origin/main
git clone -q ../origin.git ../peer; (cd ../peer; echo peer >> src/b; text p > p; save Peer; git push -q origin main main:extra :closed)
git worktree add -q ../linked moved; git worktree add -q --detach ../gone; rm -r ../gone
echo stashed >> src/b; git stash -q
git update-index --assume-unchanged quiet; echo local >> quiet
echo ignored > built; echo log > src/x.log; mkdir empty; echo new > loose; echo ${marker} > vault/${marker}-new
touch -t 202001010000 src/b; chmod 600 src/b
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

const date = '1700000000 +0000';
/** A clock that stands still, so that ids repeat. */
const fixedDates = { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };

/** `app`, with a remote, a submodule, work trees and local changes. */
export function untidySandbox(random: (below: number) => number) {
  needs('a shell');
  const settings = oddSettings.filter(() => random(4) === 0);
  return () => {
    const sandbox = new Sandbox();
    Object.assign(sandbox.env, fixedDates);
    shell(sandbox, [history, ...settings.map((setting) => `git config ${setting}`)].join('\n'), '.');
    // The server does not pass the dates on.
    wrapGit(sandbox, `export GIT_AUTHOR_DATE='${date}' GIT_COMMITTER_DATE='${date}'`);
    return sandbox;
  };
}

/** Puts a git on the sandbox's PATH that runs a script first, in which `$git` is the real one. */
export function wrapGit(sandbox: Sandbox, first: string) {
  needs('a shell');
  const real = shell(sandbox, 'command -v git', '.').trim();
  script(sandbox, '../bin/git', `git='${real}'\n${first}\nexec "$git" "$@"`);
  sandbox.env.PATH = `${sandbox.path('../bin')}:${sandbox.env.PATH}`;
}

/** Without the git of `wrapGit`. */
export const plainEnvironment = (sandbox: Sandbox) => ({ ...sandbox.env, PATH: process.env.PATH });

export function shell(sandbox: Sandbox, text: string, cwd = 'app') {
  needs('a shell');
  const env = { ...plainEnvironment(sandbox), GIT_OPTIONAL_LOCKS: '0' };
  return execFileSync('sh', ['-ec', text], { cwd: sandbox.path(cwd), env, encoding: 'utf8', stdio: 'pipe' });
}

/** Each question for git, and the files of the git directory that its answer cannot depend on. */
const questions: [script: string, unrelated: RegExp][] = [
  ['git for-each-ref; git worktree list --porcelain', /^((shared)?index|logs\/|[A-Z_]+(HEAD|MSG)$)/],
  ["git log --ignore-missing -g --format='%H %gs' refs/stash --", /^(?!(logs\/)?refs\/stash$|reftable\/|packed-refs$)/],
  ['git ls-files -sv', /^(logs|refs)\//],
  ['git config --local --list', /^(?!config)/],
  [
    'for name in MERGE CHERRY_PICK REVERT; do echo ${name}_HEAD; done | git cat-file --batch-check',
    /^(?!(MERGE|CHERRY_PICK|REVERT)_HEAD$|reftable\/)/,
  ],
];
const lastAnswers = new WeakMap<Sandbox, { given: string; answer: string }[]>();

/** The bytes of `app`'s git directory, without its objects. */
export function gitFilesOf(sandbox: Sandbox, folder = ''): [name: string, content: string][] {
  return fs.readdirSync(sandbox.path(`app/.git/${folder}`), { withFileTypes: true }).flatMap((entry) => {
    const name = folder + entry.name;
    if (/^(objects|hooks|modules)$/.test(name)) return [];
    if (entry.isDirectory()) return gitFilesOf(sandbox, `${name}/`);
    return [[name, sandbox.bytes(`app/.git/${name}`).toString('latin1')] as [string, string]];
  });
}

/**
 * Refs, stashes, index, config, unfinished operations and files, as real git and the disk have them. Starting git is
 * most of a long run's time, so a question is not asked again while its files are the same, byte for byte.
 */
export function stateOf(sandbox: Sandbox) {
  const folders = ['app', 'linked', 'another'].filter((folder) => sandbox.exists(folder));
  const files = Object.fromEntries(folders.flatMap((folder) => filesIn(sandbox, folder)));
  const gitFiles = gitFilesOf(sandbox);
  // Which files exist matters to `worktree list`, and to `ls-files` in a sparse checkout.
  const givenTo = ([text, unrelated]: (typeof questions)[number]) =>
    [
      ...gitFiles.filter(([name]) => !unrelated.test(name)).flat(),
      ...(/ls-files/.test(text) ? Object.keys(files) : folders),
    ].join('\0');
  const last = lastAnswers.get(sandbox) ?? [];
  const given = questions.map(givenTo);
  const scripts = questions.map(([text], at) => (last[at]?.given === given[at] ? '' : text));
  const printed = scripts.some(Boolean) ? shell(sandbox, scripts.join("\nprintf '\\0'\n")).split('\0') : [];
  const answers = scripts.map((text, at) => (text ? { given: given[at]!, answer: printed[at]! } : last[at]!));
  lastAnswers.set(sandbox, answers);
  const signs = fs
    .readdirSync(sandbox.path('app/.git'))
    .filter((name) => /^(rebase-|sequencer|BISECT_START|shallow)/.test(name));
  return {
    git: [...answers.flatMap(({ answer }) => answer.replaceAll(sandbox.root, '').split('\n')), ...signs],
    files,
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

/** The same for the inspecting commands. Those of LFS, and the checks of signatures, have tests of their own. */
export const inspections: Record<
  Exclude<InspectingName, `lfs ${string}` | `verify-${string}`> | 'branch' | 'tag',
  string
> = {
  status: '|-sb|--porcelain=v2|-uall --ignored|-s -- PATH',
  diff: '|--cached|COMMIT|--stat COMMIT COMMIT|HEAD -- PATH|--name-status COMMIT...COMMIT|-w --numstat',
  'diff-tree': '-r COMMIT|-p COMMIT COMMIT',
  log: '-3|-p -2 COMMIT|--stat --all|--oneline --graph --all|--name-only -- PATH|--follow -p -- a|-Smore --raw --all',
  show: '|COMMIT|--stat COMMIT|COMMIT:a|COMMIT:|stash',
  'format-patch': '--stdout -1 COMMIT|--stdout v1..COMMIT',
  'range-diff': 'v1 COMMIT COMMIT',
  blame: 'COMMIT -- a|-C COMMIT -- src/b',
  grep: '-n 12|-c 1 COMMIT|--untracked -l .|--cached more -- PATH',
  shortlog: '-sn COMMIT',
  describe: '--always|--all COMMIT',
  'reflog show': '-3 --format=%H',
  'rev-parse': 'COMMIT|--abbrev-ref HEAD',
  'rev-list': '--count COMMIT -- PATH',
  'merge-base': 'COMMIT COMMIT',
  cherry: '-v COMMIT COMMIT',
  'name-rev': 'COMMIT',
  'show-branch': '--all',
  'cat-file': '-p COMMIT|-p COMMIT:|-s COMMIT:a',
  'for-each-ref': '--contains COMMIT',
  'show-ref': '--head',
  'symbolic-ref': 'HEAD',
  'count-objects': '',
  version: '',
  'ls-files': '-s|-om|-u|-oi --exclude-standard|-- PATH',
  'ls-tree': '-r COMMIT|COMMIT',
  'check-ignore': '-v built src/x.log a',
  'check-attr': '-a w.crlf',
  remote: '-v',
  'remote get-url': 'origin',
  'stash list': '',
  'stash show': '|-p --include-untracked',
  'worktree list': '--porcelain',
  'submodule status': '',
  'sparse-checkout list': '',
  'bisect log': '',
  branch: '-avv',
  tag: '-n',
};

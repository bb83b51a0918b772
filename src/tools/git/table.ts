/** The most that a command can do. What it needs of the policy follows from this. */
export type GitEffect = 'inspects' | 'changes the repository' | 'changes the work tree' | 'uses the network';

export interface GitCommand {
  effect: GitEffect;
  /**
   * Flags apart by spaces, their spellings by `|`. The last spelling is the one given to git. An ending of `=` takes a
   * value, `[=]` takes one only when attached, and `=?` takes the next argument if there is one.
   */
  flags: string;
  /** The flags of the listing form, which only inspects. */
  listing?: string;
  /** The flag that `-5` stands for. */
  number?: string;
  /** Whether paths may follow `--`. */
  paths?: true;
}

const diffOutput = `-p|-u|--patch -s|--no-patch -U|--unified= --stat[=] --numstat --shortstat --summary --compact-summary
  --name-only --name-status --raw --patch-with-stat --word-diff[=] -W|--function-context --check`;
const diffTuning = `-w|--ignore-all-space -b|--ignore-space-change --ignore-space-at-eol --ignore-cr-at-eol
  --ignore-blank-lines -M|--find-renames[=] -C|--find-copies[=] --no-renames --minimal --patience --histogram
  --diff-algorithm= --no-prefix --full-index --binary -a|--text -R --relative --no-color --no-ext-diff --no-textconv -z`;
const diffSelection = '-S= -G= --pickaxe-regex --diff-filter=';
const commitSelection = `--since|--after= --until|--before= --author= --committer= --grep= --all-match --invert-grep
  -i|--regexp-ignore-case -E|--extended-regexp -F|--fixed-strings --all --branches[=] --tags[=] --remotes[=] --merges
  --no-merges --min-parents= --max-parents= --first-parent --ancestry-path --full-history --simplify-by-decoration
  --cherry-pick --left-only --right-only --topo-order --date-order --no-walk`;
const commitCount = '-n|--max-count= --skip=';
const commitFormat = `--oneline --format= --pretty[=] --abbrev-commit --no-abbrev-commit --abbrev[=] --date= --relative-date
  --decorate[=] --no-decorate --no-notes --show-signature`;
const walkFormat = '--graph --reverse --parents --left-right --cherry-mark';
const refListing = `-l|--list --contains=? --no-contains=? --merged=? --no-merged=? --points-at= --sort= --format=
  -i|--ignore-case --no-color`;
const quiet = '-q|--quiet';
const sequence = '--continue --abort --skip --quit';
const signing = '-S|--gpg-sign[=] --no-gpg-sign';
const strategy = '-X|--strategy-option=';
const mergeStyle = '--ff --no-ff --ff-only --squash --no-commit --no-edit --no-stat --autostash --no-autostash';
const picking = `${sequence} ${signing} ${strategy} -n|--no-commit --no-edit -m|--mainline= -s|--signoff`;
const switching = `${quiet} -d|--detach -t|--track --no-track -f|--force`;

/** Groups of flags that several commands share, and that the scope checks treat alike. */
export const flagGroups = {
  diffOutput,
  diffTuning,
  diffSelection,
  commitSelection,
  commitCount,
  commitFormat,
  walkFormat,
  refListing,
};

/** All the git that scopefs runs. What is not here is refused. */
export const gitTable = {
  status: {
    effect: 'inspects',
    flags: `-s|--short -b|--branch --long --porcelain[=] -z -u|--untracked-files[=] --ignored[=] --show-stash --renames
      --no-renames --ignore-submodules[=] --ahead-behind --no-ahead-behind`,
    paths: true,
  },
  diff: {
    effect: 'inspects',
    flags: `--staged|--cached --merge-base --exit-code --quiet ${diffOutput} ${diffTuning} ${diffSelection}`,
    paths: true,
  },
  log: {
    effect: 'inspects',
    flags: `--follow -L= -m -c --cc ${commitCount} ${commitSelection} ${commitFormat} ${walkFormat} ${diffOutput}
      ${diffTuning} ${diffSelection}`,
    number: '--max-count',
    paths: true,
  },
  show: {
    effect: 'inspects',
    flags: `-m -c --cc --first-parent ${quiet} ${commitFormat} ${diffOutput} ${diffTuning} --diff-filter=`,
    paths: true,
  },
  blame: {
    effect: 'inspects',
    flags: `-L= -w -M[=] -l -s -t -e|--show-email -n|--show-number -f|--show-name -p|--porcelain --line-porcelain --date=
      --abbrev[=] --root --first-parent --since=`,
    paths: true,
  },
  grep: {
    effect: 'inspects',
    flags: `-e= --and --or --not --all-match --cached -n|--line-number --column -i|--ignore-case -w|--word-regexp
      -v|--invert-match -E|--extended-regexp -F|--fixed-strings -P|--perl-regexp -I -h -H -r|--recursive -c|--count
      -l|--name-only|--files-with-matches -L|--files-without-match -o|--only-matching -A|--after-context=
      -B|--before-context= -C|--context= -m|--max-count= -p|--show-function -W|--function-context --heading --break
      --full-name -z|--null ${quiet} --no-color`,
    number: '--context',
    paths: true,
  },
  shortlog: {
    effect: 'inspects',
    flags: `-s|--summary -n|--numbered -e|--email --format= --max-count= ${commitSelection.replace('--committer= ', '')}`,
    number: '--max-count',
    paths: true,
  },
  describe: {
    effect: 'inspects',
    flags:
      '--tags --all --always --long --abbrev[=] --dirty[=] --contains --exact-match --first-parent --match= --exclude=',
  },
  'reflog show': { effect: 'inspects', flags: `--all ${commitCount} ${commitFormat}`, number: '--max-count' },
  'rev-parse': {
    effect: 'inspects',
    flags: `--verify ${quiet} --short[=] --abbrev-ref[=] --symbolic-full-name --show-toplevel --show-prefix --show-cdup
      --git-dir --is-inside-work-tree --is-bare-repository --is-shallow-repository`,
  },
  'rev-list': {
    effect: 'inspects',
    flags: `--count --oneline --format= --pretty[=] --abbrev-commit ${commitCount} ${commitSelection} ${walkFormat}`,
    number: '--max-count',
    paths: true,
  },
  'merge-base': { effect: 'inspects', flags: '-a|--all --is-ancestor --fork-point --octopus --independent' },
  'ls-files': {
    effect: 'inspects',
    flags: `-c|--cached -d|--deleted -m|--modified -o|--others -i|--ignored -s|--stage -u|--unmerged --exclude-standard
      --directory --no-empty-directory --error-unmatch --full-name --deduplicate --eol -z`,
    paths: true,
  },
  'ls-tree': {
    effect: 'inspects',
    flags: '-r -d -t -l|--long --name-status|--name-only --full-name --full-tree --abbrev[=] -z',
    paths: true,
  },
  'check-ignore': { effect: 'inspects', flags: `-v|--verbose -n|--non-matching --no-index ${quiet}`, paths: true },
  remote: { effect: 'inspects', flags: '-v|--verbose' },
  'remote get-url': { effect: 'inspects', flags: '--push --all' },
  'stash list': { effect: 'inspects', flags: `${commitCount} ${commitFormat}`, number: '--max-count' },
  'stash show': { effect: 'inspects', flags: `${diffOutput} ${diffTuning}` },
  'worktree list': { effect: 'inspects', flags: '--porcelain' },

  init: { effect: 'changes the repository', flags: `${quiet} -b|--initial-branch=` },
  add: {
    effect: 'changes the repository',
    flags: '-A|--all -u|--update -f|--force -N|--intent-to-add -n|--dry-run -v|--verbose',
    paths: true,
  },
  commit: {
    effect: 'changes the repository',
    flags: `-m|--message= -a|--all --amend --no-edit --allow-empty --author= --date= --reset-author --fixup= -s|--signoff
      --trailer= -n|--no-verify ${signing} ${quiet}`,
    paths: true,
  },
  branch: {
    effect: 'changes the repository',
    listing: `${refListing} -a|--all -r|--remotes -v|--verbose --show-current`,
    flags: `-d|--delete -D -m|--move -M -c|--copy -f|--force -t|--track --no-track -u|--set-upstream-to= --unset-upstream
      ${quiet}`,
  },
  tag: {
    effect: 'changes the repository',
    listing: `${refListing} -n[=]`,
    flags: '-a|--annotate -m|--message= -s|--sign --no-sign -f|--force -d|--delete',
  },
  'stash drop': { effect: 'changes the repository', flags: quiet },
  'stash clear': { effect: 'changes the repository', flags: '' },

  rm: {
    effect: 'changes the work tree',
    flags: `-r -f|--force --cached --ignore-unmatch -n|--dry-run ${quiet}`,
    paths: true,
  },
  mv: { effect: 'changes the work tree', flags: '-f|--force -v|--verbose', paths: true },
  restore: {
    effect: 'changes the work tree',
    flags: `-s|--source= -S|--staged -W|--worktree --ours --theirs ${quiet}`,
    paths: true,
  },
  reset: { effect: 'changes the work tree', flags: `--soft --mixed --hard --keep --merge ${quiet}`, paths: true },
  clean: {
    effect: 'changes the work tree',
    flags: `-f|--force -d -x -X -e|--exclude= -n|--dry-run ${quiet}`,
    paths: true,
  },
  switch: { effect: 'changes the work tree', flags: `-c|--create= -C|--force-create= --discard-changes ${switching}` },
  checkout: { effect: 'changes the work tree', flags: `-b= -B= --ours --theirs ${switching}`, paths: true },
  'stash push': {
    effect: 'changes the work tree',
    flags: `-m|--message= -u|--include-untracked -k|--keep-index -S|--staged ${quiet}`,
    paths: true,
  },
  'stash apply': { effect: 'changes the work tree', flags: `--index ${quiet}` },
  'stash pop': { effect: 'changes the work tree', flags: `--index ${quiet}` },
  merge: {
    effect: 'changes the work tree',
    flags: `-m|--message= --continue --abort --quit --allow-unrelated-histories --no-verify --signoff ${mergeStyle}
      ${strategy} ${signing} ${quiet}`,
  },
  rebase: {
    effect: 'changes the work tree',
    flags: `--onto= --autostash --no-autostash --no-verify --signoff ${sequence} ${strategy} ${signing} ${quiet}`,
  },
  'cherry-pick': { effect: 'changes the work tree', flags: `-x --ff --allow-empty ${picking}` },
  revert: { effect: 'changes the work tree', flags: picking },
  'worktree add': { effect: 'changes the work tree', flags: `-b= -d|--detach --track --no-track ${quiet}` },
  'worktree remove': { effect: 'changes the work tree', flags: '-f|--force' },

  fetch: {
    effect: 'uses the network',
    flags: `--all -p|--prune -t|--tags --no-tags --depth= --unshallow -f|--force --dry-run -v|--verbose ${quiet}`,
  },
  pull: {
    effect: 'uses the network',
    flags: `-r|--rebase --no-rebase -p|--prune --tags --allow-unrelated-histories ${mergeStyle} ${strategy} ${quiet}`,
  },
  push: {
    effect: 'uses the network',
    flags: `-u|--set-upstream -f|--force --force-with-lease[=] -d|--delete --all --tags --follow-tags --atomic --no-verify
      -n|--dry-run --porcelain -v|--verbose ${quiet}`,
  },
  clone: {
    effect: 'uses the network',
    flags: `-b|--branch= -o|--origin= --depth= --single-branch --no-single-branch --no-tags ${quiet}`,
  },
} as const satisfies Record<string, GitCommand>;

export type CommandName = keyof typeof gitTable;
export type InspectingName = {
  [Name in CommandName]: (typeof gitTable)[Name]['effect'] extends 'inspects' ? Name : never;
}[CommandName];

/** What a command with subcommands means when none is named. */
export const defaultSubcommands: Readonly<Record<string, CommandName>> = { stash: 'stash push', reflog: 'reflog show' };

export interface FlagSpec {
  spellings: string[];
  /** The spelling given to git. */
  name: string;
  value: 'none' | 'required' | 'attached' | 'next';
}

export function flagsIn(written: string): FlagSpec[] {
  return [...written.matchAll(/([^\s=[]+)(=\?|=|\[=\])?/g)].map(([, names, ending = '']) => {
    const spellings = names!.split('|');
    const value = ({ '=': 'required', '[=]': 'attached', '=?': 'next' } as const)[ending] ?? 'none';
    return { spellings, name: spellings.at(-1)!, value };
  });
}

export function namesIn(written: string): string[] {
  return flagsIn(written).map((flag) => flag.name);
}

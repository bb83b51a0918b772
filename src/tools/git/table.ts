/** The most that a command can do. What it needs of the policy follows from this. */
export type GitEffect =
  | 'inspects'
  | 'changes refs or config'
  | 'changes the index'
  | 'changes the work tree'
  | 'uses the network';

export interface GitCommand {
  effect: GitEffect;
  /**
   * Flags apart by spaces, their spellings by `|`. The last spelling is the one given to git. An ending of `=` takes a
   * value, `[=]` takes one only when attached, and `=?` takes the next argument if there is one.
   */
  flags: string;
  /**
   * What each operand is, as in a usage line: `[X]` may be left out and `X...` repeated. Without it there are none.
   * Only where PATH is among them may paths follow `--`.
   */
  operands?: string;
  /** The flags of the form that only inspects. */
  listing?: string;
  /** With one of these flags the command is in that form, whatever its operands. Otherwise only with at most `listed`. */
  lists?: string;
  listed?: number;
  /** The flag that `-5` stands for. */
  number?: string;
}

const diffOutput = `-p|-u|--patch -s|--no-patch -U|--unified= --stat[=] --numstat --shortstat --summary --compact-summary
  --name-only --name-status --raw --patch-with-stat --word-diff[=] -W|--function-context --check --dirstat[=]`;
const diffTuning = `-w|--ignore-all-space -b|--ignore-space-change --ignore-space-at-eol --ignore-cr-at-eol
  --ignore-blank-lines -M|--find-renames[=] -C|--find-copies[=] --no-renames --minimal --patience --histogram
  --diff-algorithm= --no-prefix --src-prefix= --dst-prefix= --full-index --binary -a|--text -R --relative --no-ext-diff
  --no-textconv -z --word-diff-regex= --stat-width= --stat-count= --inter-hunk-context= -D|--irreversible-delete`;
const diffSelection = '-S= -G= --pickaxe-regex --diff-filter=';
const commitSelection = `--since|--after= --until|--before= --author= --committer= --grep= --all-match --invert-grep
  -i|--regexp-ignore-case -E|--extended-regexp -F|--fixed-strings -P|--perl-regexp --all --branches[=] --tags[=]
  --remotes[=] --not --merges --no-merges --min-parents= --max-parents= --first-parent --ancestry-path --full-history
  --simplify-by-decoration --simplify-merges --cherry-pick --cherry --left-only --right-only --topo-order --date-order
  --author-date-order --no-walk --boundary --merge`;
const commitCount = '-n|--max-count= --skip=';
const commitFormat = `--oneline --format= --pretty[=] --abbrev-commit --no-abbrev-commit --abbrev[=] --no-abbrev --date=
  --relative-date --decorate[=] --no-decorate --no-notes --show-signature`;
const walkFormat = '--graph --reverse --parents --left-right --cherry-mark --source';
const refSelection = `--contains=? --no-contains=? --merged=? --no-merged=? --points-at= --sort= --format=
  -i|--ignore-case`;
const refLists = '--list --contains --no-contains --merged --no-merged --points-at -n';
const quiet = '-q|--quiet';
const sequence = '--continue --abort --skip --quit';
const signing = '-S|--gpg-sign[=] --no-gpg-sign';
const strategy = '--strategy= -X|--strategy-option=';
const mergeStyle = `--ff --no-ff --ff-only --squash --commit --no-commit --no-edit --stat --no-stat --log[=] --autostash
  --no-autostash --allow-unrelated-histories --no-verify --signoff -s|${strategy}`;
const picking = `${sequence} ${signing} ${strategy} -n|--no-commit --no-edit -m|--mainline= -s|--signoff`;
const switching = `${quiet} -d|--detach -t|--track --no-track -f|--force -m|--merge --orphan= --guess --no-guess`;
const patching = '-3|--3way -p= -C= --whitespace= --ignore-space-change|--ignore-whitespace --include= --exclude=';
const configPlace = '--local --global --system';
const configReading = `${configPlace} --show-origin --show-scope --name-only --bool --default= -z|--null`;

/** Groups of flags that several commands share, and that the scope checks treat alike. */
export const flagGroups = {
  diffOutput,
  diffTuning,
  diffSelection,
  commitSelection,
  commitCount,
  commitFormat,
  walkFormat,
  refSelection,
};

const walk = '[RANGE...] [PATH...]';
const paths = '[PATH...]';
const number = '--max-count';

/** All the git that scopefs runs. What is not here is refused. */
export const gitTable = {
  status: {
    effect: 'inspects',
    flags: `-s|--short -b|--branch --long --porcelain[=] -z -u|--untracked-files[=] --ignored[=] --show-stash --renames
      --no-renames --ignore-submodules[=] --ahead-behind --no-ahead-behind`,
    operands: paths,
  },
  diff: {
    effect: 'inspects',
    flags: `--staged|--cached --merge-base --exit-code --quiet --no-index --ours --theirs --base ${diffOutput}
      ${diffTuning} ${diffSelection}`,
    operands: walk,
  },
  'diff-tree': {
    effect: 'inspects',
    flags: `-r --root --no-commit-id -m ${diffOutput} ${diffTuning} --diff-filter=`,
    operands: 'COMMIT [COMMIT] [PATH...]',
  },
  log: {
    effect: 'inspects',
    flags: `--follow -L= -m -c --cc -g|--walk-reflogs ${commitCount} ${commitSelection} ${commitFormat} ${walkFormat}
      ${diffOutput} ${diffTuning} ${diffSelection}`,
    operands: walk,
    number,
  },
  show: {
    effect: 'inspects',
    flags: `-m -c --cc --first-parent ${quiet} -n|--max-count= ${commitFormat} ${diffOutput} ${diffTuning} --diff-filter=`,
    operands: '[OBJECT...] [PATH...]',
    number,
  },
  'format-patch': {
    effect: 'inspects',
    flags: `--stdout --max-count= --no-merges --root -n|--numbered -N|--no-numbered -k|--keep-subject -s|--signoff
      --subject-prefix= -v|--reroll-count= --no-signature --zero-commit -p|--no-stat --binary -U|--unified= -M|--find-renames[=]`,
    operands: '[RANGE] [PATH...]',
    number,
  },
  'range-diff': {
    effect: 'inspects',
    flags: '-s|--no-patch --creation-factor= --left-only --right-only --no-notes --no-dual-color',
    operands: 'RANGE [RANGE] [COMMIT]',
  },
  blame: {
    effect: 'inspects',
    flags: `-L= -w -M[=] -C[=] -l -s -t -c -e|--show-email -n|--show-number -f|--show-name -p|--porcelain --line-porcelain
      --date= --abbrev[=] --root --first-parent --since= --ignore-rev=`,
    operands: '[RANGE] PATH',
  },
  grep: {
    effect: 'inspects',
    flags: `-e= --and --or --not --all-match --cached --untracked -n|--line-number --column -i|--ignore-case
      -w|--word-regexp -v|--invert-match -E|--extended-regexp -F|--fixed-strings -P|--perl-regexp -I -a|--text -h -H
      -r|--recursive -c|--count -l|--name-only|--files-with-matches -L|--files-without-match
      -o|--only-matching -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= -p|--show-function
      -W|--function-context --heading --break --full-name -z|--null ${quiet}`,
    operands: '[PATTERN] [COMMIT...] [PATH...]',
    number: '--context',
  },
  shortlog: {
    effect: 'inspects',
    flags: `-s|--summary -n|--numbered -e|--email --format= --group= --max-count= ${commitSelection.replace('--committer= ', '')}`,
    operands: walk,
    number,
  },
  describe: {
    effect: 'inspects',
    flags:
      '--tags --all --always --long --abbrev[=] --dirty[=] --contains --exact-match --first-parent --match= --exclude=',
    operands: '[COMMIT...]',
  },
  'reflog show': { effect: 'inspects', flags: `--all ${commitCount} ${commitFormat}`, operands: '[COMMIT...]', number },
  'rev-parse': {
    effect: 'inspects',
    flags: `--verify ${quiet} --short[=] --abbrev-ref[=] --symbolic-full-name --symbolic --show-toplevel --show-prefix
      --show-cdup --git-dir --absolute-git-dir --git-common-dir --is-inside-work-tree --is-inside-git-dir
      --is-bare-repository --is-shallow-repository --show-object-format --all --branches[=] --tags[=] --remotes[=]`,
    operands: '[OBJECT...]',
  },
  'rev-list': {
    effect: 'inspects',
    flags: `--count --oneline --format= --pretty[=] --abbrev-commit ${commitCount} ${commitSelection} ${walkFormat}`,
    operands: walk,
    number,
  },
  'merge-base': {
    effect: 'inspects',
    flags: '-a|--all --is-ancestor --fork-point --octopus --independent',
    operands: 'COMMIT...',
  },
  cherry: { effect: 'inspects', flags: '-v --abbrev[=]', operands: '[COMMIT] [COMMIT] [COMMIT]' },
  'name-rev': { effect: 'inspects', flags: '--name-only --tags --always --refs=', operands: 'COMMIT...' },
  'show-branch': { effect: 'inspects', flags: '-a|--all -r|--remotes --list --more=', operands: '[COMMIT...]' },
  'verify-commit': { effect: 'inspects', flags: '-v|--verbose', operands: 'COMMIT...' },
  'verify-tag': { effect: 'inspects', flags: '-v|--verbose', operands: 'COMMIT...' },
  'cat-file': { effect: 'inspects', flags: '-p -t -s -e', operands: '[TYPE] OBJECT' },
  'for-each-ref': { effect: 'inspects', flags: `--count= ${refSelection}`, operands: '[PATTERN...]' },
  'show-ref': {
    effect: 'inspects',
    flags: `--head --branches|--heads --tags -d|--dereference -s|--hash[=] --abbrev[=] --verify ${quiet}`,
    operands: '[PATTERN...]',
  },
  'symbolic-ref': { effect: 'inspects', flags: `${quiet} --short`, operands: 'NAME' },
  'count-objects': { effect: 'inspects', flags: '-v|--verbose -H|--human-readable' },
  version: { effect: 'inspects', flags: '' },
  'ls-files': {
    effect: 'inspects',
    flags: `-c|--cached -d|--deleted -m|--modified -o|--others -i|--ignored -s|--stage -u|--unmerged --exclude-standard
      -x|--exclude= --directory --no-empty-directory --error-unmatch --full-name --deduplicate --eol -z -v -t`,
    operands: paths,
  },
  'ls-tree': {
    effect: 'inspects',
    flags: '-r -d -t -l|--long --name-status|--name-only --full-name --full-tree --abbrev[=] -z',
    operands: 'OBJECT [PATH...]',
  },
  'check-ignore': {
    effect: 'inspects',
    flags: `-v|--verbose -n|--non-matching --no-index ${quiet}`,
    operands: 'PATH...',
  },
  'check-attr': { effect: 'inspects', flags: '-a|--all --cached', operands: '[NAME...] PATH...' },
  remote: { effect: 'inspects', flags: '-v|--verbose' },
  'remote get-url': { effect: 'inspects', flags: '--push --all', operands: 'NAME' },
  'stash list': { effect: 'inspects', flags: `${commitCount} ${commitFormat}`, number },
  'stash show': { effect: 'inspects', flags: `--include-untracked ${diffOutput} ${diffTuning}`, operands: '[STASH]' },
  'worktree list': { effect: 'inspects', flags: '--porcelain' },
  'submodule status': { effect: 'inspects', flags: '--cached --recursive', operands: paths },
  'sparse-checkout list': { effect: 'inspects', flags: '' },
  'bisect log': { effect: 'inspects', flags: '' },
  'lfs version': { effect: 'inspects', flags: '' },
  'lfs ls-files': { effect: 'inspects', flags: '-l|--long -n|--name-only' },

  init: { effect: 'changes refs or config', flags: `${quiet} -b|--initial-branch=`, operands: '[FOLDER]' },
  branch: {
    effect: 'changes refs or config',
    listing: `-l|--list ${refSelection} -a|--all -r|--remotes -v|--verbose --show-current --no-abbrev --no-column`,
    lists: refLists,
    flags: `-d|--delete -D -m|--move -M -c|--copy -f|--force -t|--track --no-track -u|--set-upstream-to= --unset-upstream
      ${quiet}`,
    operands: '[NAME...]',
  },
  tag: {
    effect: 'changes refs or config',
    listing: `-l|--list ${refSelection} -n[=]`,
    lists: refLists,
    flags: '-a|--annotate -m|--message= -F|--file= -s|--sign --no-sign -f|--force -d|--delete',
    operands: '[NAME...]',
  },
  config: {
    effect: 'changes refs or config',
    listing: `-l|--list --get --get-all --get-regexp ${configReading}`,
    lists: '--list --get --get-all --get-regexp',
    listed: 1,
    flags: '--unset --unset-all --add --replace-all',
    operands: '[KEY] [VALUE]',
  },
  'remote add': { effect: 'changes refs or config', flags: '-t|--track= --tags --no-tags', operands: 'NAME URL' },
  'remote set-url': { effect: 'changes refs or config', flags: '--push --add --delete', operands: 'NAME URL' },
  'remote rename': { effect: 'changes refs or config', flags: '', operands: 'NAME NAME' },
  'remote remove': { effect: 'changes refs or config', flags: '', operands: 'NAME' },
  'stash drop': { effect: 'changes refs or config', flags: quiet, operands: '[STASH]' },
  'stash clear': { effect: 'changes refs or config', flags: '' },
  'worktree prune': { effect: 'changes refs or config', flags: '-n|--dry-run -v|--verbose' },
  'submodule init': { effect: 'changes refs or config', flags: quiet, operands: paths },
  'lfs install': { effect: 'changes refs or config', flags: '--local' },

  add: {
    effect: 'changes the index',
    flags: `-A|--all -u|--update -f|--force -N|--intent-to-add -n|--dry-run -v|--verbose --chmod= --renormalize
      --ignore-errors --sparse`,
    operands: paths,
  },
  'update-index': {
    effect: 'changes the index',
    flags: '--assume-unchanged --no-assume-unchanged --skip-worktree --no-skip-worktree --chmod=',
    operands: 'PATH...',
  },
  commit: {
    effect: 'changes the index',
    flags: `-m|--message= -F|--file= -c|-C|--reuse-message= -a|--all -o|--only -i|--include --amend --no-edit --allow-empty
      --allow-empty-message --author= --date= --reset-author --fixup= --squash= -s|--signoff --trailer= --cleanup=
      --dry-run --short -n|--no-verify ${signing} ${quiet}`,
    operands: paths,
  },

  rm: {
    effect: 'changes the work tree',
    flags: `-r -f|--force --cached --ignore-unmatch -n|--dry-run ${quiet}`,
    operands: paths,
  },
  mv: { effect: 'changes the work tree', flags: '-f|--force -v|--verbose -k -n|--dry-run', operands: 'PATH... PATH' },
  apply: {
    effect: 'changes the work tree',
    listing: '--check --stat --numstat --summary',
    lists: '--check --stat --numstat --summary',
    flags: `--cached --index -R|--reverse --reject --recount --unidiff-zero -v|--verbose ${patching}`,
    operands: '[FILE...]',
  },
  am: {
    effect: 'changes the work tree',
    flags: `${sequence} ${patching} -s|--signoff -k|--keep --committer-date-is-author-date ${signing} ${quiet}`,
    operands: '[FILE...]',
  },
  restore: {
    effect: 'changes the work tree',
    flags: `-s|--source= -S|--staged -W|--worktree --ours --theirs -m|--merge --conflict= ${quiet}`,
    operands: paths,
  },
  reset: {
    effect: 'changes the work tree',
    flags: `--soft --mixed --hard --keep --merge ${quiet}`,
    operands: '[COMMIT] [PATH...]',
  },
  clean: {
    effect: 'changes the work tree',
    flags: `-f|--force -d -x -X -e|--exclude= -n|--dry-run ${quiet}`,
    operands: paths,
  },
  switch: {
    effect: 'changes the work tree',
    flags: `-c|--create= -C|--force-create= --discard-changes ${switching}`,
    operands: '[COMMIT]',
  },
  checkout: {
    effect: 'changes the work tree',
    flags: `-b= -B= --ours --theirs --conflict= ${switching}`,
    operands: '[COMMIT] [PATH...]',
  },
  'stash push': {
    effect: 'changes the work tree',
    flags: `-m|--message= -u|--include-untracked -a|--all -k|--keep-index --no-keep-index -S|--staged ${quiet}`,
    operands: paths,
  },
  'stash apply': { effect: 'changes the work tree', flags: `--index ${quiet}`, operands: '[STASH]' },
  'stash pop': { effect: 'changes the work tree', flags: `--index ${quiet}`, operands: '[STASH]' },
  'stash branch': { effect: 'changes the work tree', flags: '', operands: 'NAME [STASH]' },
  merge: {
    effect: 'changes the work tree',
    flags: `-m|--message= --continue --abort --quit ${mergeStyle} ${signing} ${quiet}`,
    operands: '[COMMIT...]',
  },
  rebase: {
    effect: 'changes the work tree',
    flags: `--onto= --root --keep-base --fork-point --no-fork-point -i|--interactive --autosquash --no-autosquash
      --update-refs --no-update-refs -r|--rebase-merges[=] --autostash --no-autostash -f|--no-ff|--force-rebase
      --keep-empty --empty= --committer-date-is-author-date --no-verify --signoff ${sequence} -s|${strategy} ${signing} ${quiet}`,
    operands: '[COMMIT] [COMMIT]',
  },
  'cherry-pick': {
    effect: 'changes the work tree',
    flags: `-x --ff --allow-empty --keep-redundant-commits ${picking}`,
    operands: '[RANGE...]',
  },
  revert: { effect: 'changes the work tree', flags: picking, operands: '[RANGE...]' },
  'bisect start': { effect: 'changes the work tree', flags: '--first-parent', operands: '[COMMIT...] [PATH...]' },
  'bisect good': { effect: 'changes the work tree', flags: '', operands: '[COMMIT...]' },
  'bisect bad': { effect: 'changes the work tree', flags: '', operands: '[COMMIT]' },
  'bisect skip': { effect: 'changes the work tree', flags: '', operands: '[COMMIT...]' },
  'bisect reset': { effect: 'changes the work tree', flags: '', operands: '[COMMIT]' },
  'worktree add': {
    effect: 'changes the work tree',
    flags: `-b= -B= -d|--detach -f|--force --track --no-track ${quiet}`,
    operands: 'FOLDER [COMMIT]',
  },
  'worktree remove': { effect: 'changes the work tree', flags: '-f|--force', operands: 'FOLDER' },
  'sparse-checkout init': { effect: 'changes the work tree', flags: '--cone' },
  'sparse-checkout set': { effect: 'changes the work tree', flags: '--cone', operands: '[FOLDER...]' },
  'sparse-checkout add': { effect: 'changes the work tree', flags: '', operands: 'FOLDER...' },
  'sparse-checkout disable': { effect: 'changes the work tree', flags: '' },
  'lfs track': { effect: 'changes the work tree', flags: '', listing: '', operands: '[PATTERN...]' },
  'lfs untrack': { effect: 'changes the work tree', flags: '', operands: 'PATTERN...' },

  fetch: {
    effect: 'uses the network',
    flags: `--all -p|--prune -P|--prune-tags -t|--tags --no-tags --depth= --deepen= --unshallow -f|--force --dry-run
      -v|--verbose ${quiet}`,
    operands: '[REMOTE] [REFSPEC...]',
  },
  pull: {
    effect: 'uses the network',
    flags: `-r|--rebase[=] --no-rebase --all -p|--prune --tags --no-tags --depth= --unshallow --recurse-submodules
      ${mergeStyle} -v|--verbose ${quiet}`,
    operands: '[REMOTE] [REFSPEC...]',
  },
  push: {
    effect: 'uses the network',
    flags: `-u|--set-upstream -f|--force --force-with-lease[=] --force-if-includes -d|--delete --prune --all --tags
      --follow-tags --atomic -o|--push-option= --no-verify -n|--dry-run --porcelain -v|--verbose ${quiet}`,
    operands: '[REMOTE] [REFSPEC...]',
  },
  clone: {
    effect: 'uses the network',
    flags: `-b|--branch= -o|--origin= --depth= --single-branch --no-single-branch --no-tags --filter= --sparse
      -n|--no-checkout --recursive|--recurse-submodules --shallow-submodules ${quiet}`,
    operands: 'URL [FOLDER]',
  },
  'ls-remote': {
    effect: 'uses the network',
    flags: `-h|--branches|--heads -t|--tags --refs --symref --exit-code --sort= ${quiet}`,
    operands: '[REMOTE] [PATTERN...]',
  },
  'remote show': { effect: 'uses the network', flags: '-n', operands: '[NAME...]' },
  'remote prune': { effect: 'uses the network', flags: '-n|--dry-run', operands: 'NAME...' },
  'remote update': { effect: 'uses the network', flags: '-p|--prune', operands: '[NAME]' },
  'remote set-head': { effect: 'uses the network', flags: '-a|--auto -d|--delete', operands: 'NAME [NAME]' },
  'submodule update': {
    effect: 'uses the network',
    flags: `--init --recursive --remote --checkout -f|--force --depth= ${quiet}`,
    operands: paths,
  },
  'submodule add': { effect: 'uses the network', flags: `-b|--branch= --depth= ${quiet}`, operands: 'URL [FOLDER]' },
  'lfs pull': { effect: 'uses the network', flags: '', operands: '[REMOTE]' },
} as const satisfies Record<string, GitCommand>;

export type CommandName = keyof typeof gitTable;
export type InspectingName = {
  [Name in CommandName]: (typeof gitTable)[Name]['effect'] extends 'inspects' ? Name : never;
}[CommandName];

/** What a command with subcommands means when none is named. */
export const defaultSubcommands: Readonly<Record<string, CommandName>> = {
  stash: 'stash push',
  reflog: 'reflog show',
  submodule: 'submodule status',
};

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

export interface OperandSpec {
  type: string;
  isOptional: boolean;
  repeats: boolean;
}

export function operandsIn(written = ''): OperandSpec[] {
  return Array.from(written.matchAll(/(\[?)([A-Z]+)(\.\.\.)?/g), ([, bracket, type, dots]) => ({
    type: type!,
    isOptional: bracket === '[',
    repeats: dots !== undefined,
  }));
}

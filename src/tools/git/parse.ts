import { invalidRequest, notSupported } from '../../base/errors.ts';
import { abridge, didYouMean } from '../../base/text.ts';
import { Invocation, type Flag } from './invocation.ts';
import { defaultSubcommands, flagsIn, gitTable, type CommandName, type FlagSpec, type GitCommand } from './table.ts';

const commandNames = Object.keys(gitTable) as CommandName[];

/** The nearest allowed form of what people often try. */
const advice = new Map(
  Object.entries({
    '-C': 'Pass the folder as `cwd`.',
    '-c': 'Settings come from the config files only.',
    'cat-file': 'Use show REV:path.',
    'for-each-ref': 'Use branch --format or tag --format.',
    'symbolic-ref': 'Use branch --show-current.',
    'stash save': 'Use stash push -m MESSAGE.',
    apply: 'Give the patch to the edit tool.',
    'rebase -i': 'To squash, use reset --soft and commit.',
    'rebase --interactive': 'To squash, use reset --soft and commit.',
    'add -p': 'Stage whole files.',
    'status -v': 'Use diff --cached.',
    'commit -F': 'Pass the text with -m.',
    'log --not': 'Write ^REV.',
    'log -g': 'Use reflog.',
  }),
);

/** Reads git's argv as git would, against the table. */
export function parseGitArguments(given: readonly string[]): Invocation {
  if (given.some((arg) => arg.includes('\0') || !arg.isWellFormed()))
    throw invalidRequest('An argument holds a NUL or half a character. Remove it.');
  // There is never a pager.
  const rest = given.slice(given[0] === '--no-pager' || given[0] === '-P' ? 1 : 0);
  const name = takeCommand(rest);
  const command: GitCommand = gitTable[name];
  const specs = flagsIn(`${command.flags} ${command.listing ?? ''}`);
  const flags: Flag[] = [];
  const operands: string[] = [];

  const addFlag = (spelling: string, attached: string | undefined): void => {
    const spec = specFor(name, specs, spelling);
    if (spec.value === 'none' && attached !== undefined) throw invalidRequest(`${spelling} takes no value. Remove it.`);
    const value = attached ?? (spec.value === 'required' || spec.value === 'next' ? rest.shift() : undefined);
    if (value === undefined && spec.value === 'required') throw invalidRequest(`${spelling} needs a value. Add one.`);
    if (spec.name === '--find-copies') keepCopiesToChangedFiles(flags);
    flags.push({ name: spec.name, value: value ?? (spec.value === 'next' ? 'HEAD' : undefined) });
  };

  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === '--') {
      if (!command.paths) throw invalidRequest(`git ${name} takes no paths, so no "--". Remove it.`);
      return new Invocation(name, flags, operands, rest);
    }
    if (arg === '-' || !arg.startsWith('-')) operands.push(arg);
    else if (command.number && /^-\d+$/.test(arg)) flags.push({ name: command.number, value: arg.slice(1) });
    else if (arg.startsWith('--')) addFlag(...(/^([^=]*)(?:=(.*))?$/s.exec(arg)!.slice(1) as [string, string?]));
    else {
      // In a bundle such as `-am`, the first letter that takes a value takes all that follows it.
      const letters = Array.from(arg.slice(1));
      for (let letter = letters.shift(); letter !== undefined; letter = letters.shift()) {
        const takesValue = specFor(name, specs, `-${letter}`).value !== 'none';
        addFlag(`-${letter}`, takesValue && letters.length > 0 ? letters.splice(0).join('') : undefined);
      }
    }
  }
  return new Invocation(name, flags, operands);
}

/** After another -C, or `diff.renames=copies`, a -C looks for sources among unchanged files, which are never judged. */
function keepCopiesToChangedFiles(earlier: Flag[]): void {
  if (earlier.some(({ name }) => name === '--find-copies'))
    throw invalidRequest('A second -C would read files that did not change. Give it once.');
  if (earlier.at(-1)?.name !== '--find-renames') earlier.push({ name: '--find-renames', value: undefined });
}

function takeCommand(rest: string[]): CommandName {
  const first = rest.shift();
  if (first === undefined) throw invalidRequest('`args` is empty. Start it with a command, as in ["status"].');
  if (/\s/.test(first))
    throw invalidRequest('Each word of the command is one item of `args`, as in ["log", "--oneline", "-5"].');
  const isCommand = (name: string): name is CommandName => Object.hasOwn(gitTable, name);
  // Git takes `-v` before a subcommand of `remote` too.
  if (first === 'remote' && /^(-v|--verbose)$/.test(rest[0] ?? '') && /^\w/.test(rest[1] ?? '')) rest.shift();
  const pair = `${first} ${rest[0]}`;
  if (isCommand(pair)) {
    rest.shift();
    return pair;
  }
  const family = commandNames.filter((name) => name.startsWith(`${first} `));
  const isBare = rest[0] === undefined || rest[0].startsWith('-');
  if (isCommand(first) && (family.length === 0 || isBare)) return first;
  // `reflog main` names a ref, where `stash save` names a subcommand.
  const namesRef = first === 'reflog' && !['expire', 'delete', 'exists'].includes(rest[0]!);
  if (family.length > 0 && (isBare || namesRef) && defaultSubcommands[first]) return defaultSubcommands[first];

  const asked = family.length > 0 && !isBare ? pair : first;
  const offered = family.length > 0 ? family : [...new Set(commandNames.map((name) => name.split(' ')[0]!))];
  const hint = advice.has(asked) ? ` ${advice.get(asked)}` : didYouMean(asked, offered);
  throw notSupported(`git ${abridge(asked, 80)} is not offered.${hint} The commands are: ${offered.join(', ')}.`);
}

function specFor(name: CommandName, specs: readonly FlagSpec[], spelling: string): FlagSpec {
  const spec = specs.find(({ spellings }) => spellings.includes(spelling));
  if (spec) return spec;
  const known = specs.flatMap(({ spellings }) => spellings);
  const tip = advice.get(`${name} ${spelling}`);
  const hint = tip ? ` ${tip}` : spelling.startsWith('--') ? didYouMean(spelling, known) : '';
  throw notSupported(
    `git ${name} ${abridge(spelling, 80)} is not offered.${hint} Its flags are: ${known.join(' ') || 'none'}`,
  );
}

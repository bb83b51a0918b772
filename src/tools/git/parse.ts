import { invalidRequest, notSupported, type ScopeError } from '../../base/errors.ts';
import { abridge, didYouMean } from '../../base/text.ts';
import { advice } from './advice.ts';
import { Invocation, type Flag } from './invocation.ts';
import { canonicalKey, isPlainKey } from './settings.ts';
import {
  defaultSubcommands,
  flagsIn,
  gitTable,
  operandsIn,
  type CommandName,
  type FlagSpec,
  type GitCommand,
} from './table.ts';

const commandNames = Object.keys(gitTable) as CommandName[];

/** Other spellings of a command. */
const aliases = new Map(
  Object.entries({
    '--version': 'version',
    'remote rm': 'remote remove',
    'config get': 'config --get',
    'config list': 'config --list',
    'config set': 'config',
    'config unset': 'config --unset',
  }),
);

/** There is never a pager, an editor, a colour or a progress bar, so these change nothing. */
const idleOption = /^(--no-pager|-P|--paginate|--no-optional-locks|--no-replace-objects)$/;
const idleFlag = /^--(no-color|color(=\w+)?|color-moved(=.*)?|(no-)?progress|no-pager|no-recurse-submodules)$/;
const idleSetting = /^(core\.(editor|pager)|(pager|color|advice)\..*|gc\.auto)$|^sequence\.editor$/;
const namesRefs = /^--(all|branches|tags|remotes)$/;

/** What stands before the command. */
export interface GitOptions {
  /** Each `-C`, in order. */
  folders: string[];
  /** Each `-c` that matters. */
  settings: Record<string, string>;
  rest: string[];
}

export function takeOptions(given: readonly string[]): GitOptions {
  if (given.some((arg) => arg.includes('\0') || !arg.isWellFormed()))
    throw invalidRequest('An argument holds a NUL or half a character. Remove it.');
  const options: GitOptions = { folders: [], settings: {}, rest: [...given] };
  const { rest } = options;
  while (idleOption.test(rest[0] ?? '') || (/^-[cC]$/.test(rest[0] ?? '') && rest.length > 1)) {
    const option = rest.shift();
    if (option === '-C') options.folders.push(rest.shift()!);
    if (option !== '-c') continue;
    const [, typed, value = 'true'] = /^([^=]*)(?:=(.*))?$/s.exec(rest.shift()!)!;
    const key = canonicalKey(typed!);
    if (key === 'sequence.editor' && !/^(:|true|cat)$/.test(value))
      throw refusal('-c sequence.editor', 'Give rebase -i its to-do list as `stdin`.');
    if (idleSetting.test(key)) continue;
    if (!isPlainKey(key))
      throw refusal(
        `-c ${key}`,
        'It could name a program, a path or a credential. Drop it, or ask the user to set it.',
      );
    options.settings[key] = value;
  }
  return options;
}

/** Reads git's argv as git would, against the table. */
export function parseGitArguments(given: readonly string[]): Invocation {
  const { rest } = takeOptions(given);
  const isSave = rest[0] === 'stash' && rest[1] === 'save';
  if (isSave) rest[1] = 'push';
  const name = takeCommand(rest);
  const command: GitCommand = gitTable[name];
  const specs = flagsIn(`${command.flags} ${command.listing ?? ''}`);
  const flags: Flag[] = [];
  const operands: string[] = [];
  let paths: string[] | undefined;
  let isNegated = false;

  const addFlag = (spelling: string, attached: string | undefined): void => {
    const spec = specFor(name, specs, spelling);
    if (spec.value === 'none' && attached !== undefined) throw invalidRequest(`${spelling} takes no value. Remove it.`);
    const value = attached ?? (spec.value === 'required' || spec.value === 'next' ? rest.shift() : undefined);
    if (value === undefined && spec.value === 'required') throw invalidRequest(`${spelling} needs a value. Add one.`);
    if (spec.name === '--find-copies') keepCopiesToChangedFiles(flags);
    const flag = { name: spec.name, value: value ?? (spec.value === 'next' ? 'HEAD' : undefined) };
    // Flags and operands are kept apart, so each carries its own negation.
    if (spec.name === '--not' && name !== 'grep') isNegated = !isNegated;
    else flags.push(isNegated && namesRefs.test(spec.name) ? { ...flag, isNegated } : flag);
  };

  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === '--') paths = rest.splice(0);
    else if (arg === '-' || !arg.startsWith('-')) operands.push(isNegated ? negated(arg) : arg);
    else if (idleFlag.test(arg) || (name === 'commit' && /^(-v|--verbose)$/.test(arg))) continue;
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
  if (isSave && operands.length > 0) flags.push({ name: '--message', value: operands.splice(0).join(' ') });
  return checkOperands(new Invocation(name, flags, operands, paths));
}

function negated(revision: string): string {
  if (revision.includes('..')) throw invalidRequest('A range cannot follow --not. Write its ends as A and ^B.');
  return revision.startsWith('^') ? revision.slice(1) : `^${revision}`;
}

function checkOperands(invocation: Invocation): Invocation {
  const { name, command, paths, allOperands } = invocation;
  const specs = operandsIn(command.operands);
  if (paths && !specs.some(({ type }) => type === 'PATH'))
    throw invalidRequest(`git ${name} takes no paths, so no "--". Remove it.`);
  const most = specs.some(({ repeats }) => repeats) ? Infinity : specs.length;
  if (allOperands.length >= specs.filter(({ isOptional }) => !isOptional).length && allOperands.length <= most)
    return invocation;
  throw invalidRequest(`Wrong number of arguments. Write: git ${name} ${command.operands ?? ''}`.trim());
}

/** After another -C, or `diff.renames=copies`, a -C looks for sources among unchanged files, which are never judged. */
function keepCopiesToChangedFiles(earlier: Flag[]): void {
  if (earlier.some(({ name }) => name === '--find-copies'))
    throw invalidRequest('A second -C would read files that did not change. Give it once.');
  if (earlier.at(-1)?.name !== '--find-renames') earlier.push({ name: '--find-renames', value: undefined });
}

function takeCommand(rest: string[]): CommandName {
  if (rest.length === 0) throw invalidRequest('`args` is empty. Start it with a command, as in ["status"].');
  if (/\s/.test(rest[0]!)) throw notSplit(rest);
  // Git takes `-v` before a subcommand of `remote` too.
  if (rest[0] === 'remote' && /^(-v|--verbose)$/.test(rest[1] ?? '') && /^\w/.test(rest[2] ?? '')) rest.splice(1, 1);
  for (const count of [1, 2]) {
    const alias = aliases.get(rest.slice(0, count).join(' '));
    if (alias) rest.splice(0, count, ...alias.split(' '));
  }
  const first = rest.shift()!;
  const isCommand = (name: string): name is CommandName => Object.hasOwn(gitTable, name);
  const pair = `${first} ${rest[0]}`;
  if (isCommand(pair)) {
    rest.shift();
    return pair;
  }
  const family = commandNames.filter((name) => name.startsWith(`${first} `));
  const isBare = rest[0] === undefined || rest[0].startsWith('-');
  if (isCommand(first) && (family.length === 0 || isBare)) return first;
  // `reflog main` names a ref, where `stash store` names a subcommand.
  const namesRef = first === 'reflog' && !['expire', 'delete', 'exists'].includes(rest[0]!);
  if (family.length > 0 && (isBare || namesRef) && defaultSubcommands[first]) return defaultSubcommands[first];

  const asked = family.length > 0 && !isBare ? pair : first.replace(/=.*/s, '');
  const offered = family.length > 0 ? family : [...new Set(commandNames.map((name) => name.split(' ')[0]!))];
  // A short name is near every other, and a real command is no slip of the finger.
  const guess = asked.length > 4 ? didYouMean(asked, offered).trim() : '';
  const otherwise = family.length > 0 ? `Use one of: ${family.join(', ')}.` : 'Ask the user to run it.';
  throw refusal(asked, advice.get(asked) ?? `${guess} ${otherwise}`.trim());
}

function notSplit([line, ...others]: string[]): ScopeError {
  const typed = line!.replace(/^\s*git\s/, '').match(/(?:[^\s"']|"[^"]*"|'[^']*'|["'])+/g) ?? ['status'];
  const words = JSON.stringify([...typed.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2')), ...others]);
  // No shell runs, so a pipeline has no spelling.
  const isPlain = words.length <= 300 && !typed.some((word) => /^(&&|\|\|?|>.*)$|;$/.test(word));
  return invalidRequest(
    isPlain
      ? `Each word of the command is one item of \`args\`. Write: ${words}`
      : 'There is no shell. Give one command, with each word as one item of `args`, as in ["log","--oneline","-5"].',
  );
}

function specFor(name: CommandName, specs: readonly FlagSpec[], spelling: string): FlagSpec {
  const spec = specs.find(({ spellings }) => spellings.includes(spelling));
  if (spec) return spec;
  const known = specs.flatMap(({ spellings }) => spellings);
  const guess = spelling.startsWith('--') ? didYouMean(spelling, known).trim() : '';
  const otherwise = known.length > 0 && known.length <= 12 ? `Its flags are: ${known.join(' ')}` : 'Leave it out.';
  throw refusal(
    `${name} ${spelling}`,
    advice.get(`${name} ${spelling}`) ?? advice.get(spelling) ?? (guess || otherwise),
  );
}

export function refusal(what: string, way: string): ScopeError {
  return notSupported(`git ${abridge(what, 100)} is not offered.\n${way}`);
}

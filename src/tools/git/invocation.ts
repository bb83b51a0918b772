import { invalidRequest } from '../../base/errors.ts';
import { abridge } from '../../base/text.ts';
import { maskCredentials } from './quoting.ts';
import { gitTable, namesIn, type CommandName, type GitCommand } from './table.ts';

export interface Flag {
  name: string;
  value?: string;
  /** Whether it followed `--not`. */
  isNegated?: boolean;
}

/** A parsed command. Git is given what this spells out, never the caller's own argv, so both read it alike. */
export class Invocation {
  constructor(
    readonly name: CommandName,
    readonly flags: readonly Flag[],
    /** What stands before `--`. None but a lone `-` starts with a dash. */
    readonly operands: readonly string[],
    /** What follows `--`, if it is there. */
    readonly paths?: readonly string[],
  ) {}

  get command(): GitCommand {
    return gitTable[this.name];
  }

  /** For the commands that take nothing but paths. */
  get allOperands(): string[] {
    return [...this.operands, ...(this.paths ?? [])];
  }

  get onlyInspects(): boolean {
    const { effect, listing, lists = '', listed = 0 } = this.command;
    if (listing === undefined) return effect === 'inspects';
    if (this.name === 'apply') return this.has(...lists.split(' '));
    const listingFlags = namesIn(listing);
    const isListing = this.operands.length <= listed || this.has(...lists.split(' '));
    return isListing && this.flags.every((flag) => listingFlags.includes(flag.name));
  }

  /** Whether the command only says what it would do. */
  get isDryRun(): boolean {
    return this.has('--dry-run') || (this.name === 'commit' && this.has('--short'));
  }

  /** For the history and for questions. */
  toString(): string {
    return abridge(maskCredentials(['git', ...this.argv(), ...this.allOperands].join(' ')), 200);
  }

  has(...names: string[]): boolean {
    return this.flags.some((flag) => names.includes(flag.name));
  }

  values(...names: string[]): string[] {
    return this.flags.filter((flag) => names.includes(flag.name)).map((flag) => flag.value ?? '');
  }

  /** The last value, which is the one that git goes by. */
  value(...names: string[]): string | undefined {
    return this.values(...names).at(-1);
  }

  /** Some of the flags, spelled for git. */
  only(...names: string[]): string[] {
    return this.flags.filter((flag) => names.includes(flag.name)).flatMap(spell);
  }

  /** The command and its flags, spelled for git. */
  argv(...without: string[]): string[] {
    return [...this.name.split(' '), ...this.flags.filter((flag) => !without.includes(flag.name)).flatMap(spell)];
  }

  /** For a form of a command that takes fewer operands than the table allows. */
  expectOperands(least: number, most: number, usage: string): void {
    if (this.operands.length < least || this.operands.length > most)
      throw invalidRequest(`Wrong number of arguments. Write: git ${this.name} ${usage}`.trim());
  }
}

/** A value is always attached, so that it can never be read as a flag. */
function spell({ name, value, isNegated }: Flag): string[] {
  if (isNegated) return ['--not', ...spell({ name, value }), '--not'];
  if (value === undefined) return [name];
  if (name.startsWith('--')) return [`${name}=${value}`];
  return value === '' ? [name, ''] : [name + value];
}

import { invalidRequest } from '../../base/errors.ts';
import { gitTable, namesIn, type CommandName, type GitCommand } from './table.ts';

export interface Flag {
  name: string;
  value?: string;
}

/** With one of these, the operands of `branch` and `tag` are patterns, not names to create. */
const impliesListing = ['--list', '--contains', '--no-contains', '--merged', '--no-merged', '--points-at', '-n'];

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
    const { effect, listing } = this.command;
    if (listing === undefined) return effect === 'inspects';
    const listingFlags = namesIn(listing);
    const lists = this.operands.length === 0 || this.has(...impliesListing);
    return lists && this.flags.every((flag) => listingFlags.includes(flag.name));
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

  /** Refuses a number of operands that the scope checks do not provide for. */
  expectOperands(least: number, most: number, usage: string): void {
    if (this.operands.length < least || this.operands.length > most)
      throw invalidRequest(`Wrong number of arguments. Write: git ${this.name} ${usage}`.trim());
  }
}

/** A value is always attached, so that it can never be read as a flag. */
function spell({ name, value }: Flag): string[] {
  if (value === undefined) return [name];
  if (name.startsWith('--')) return [`${name}=${value}`];
  return value === '' ? [name, ''] : [name + value];
}

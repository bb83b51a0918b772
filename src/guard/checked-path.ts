import { Authority } from '../system/authority.ts';
import type { Stats } from '../system/file-handle.ts';
import { statOrNone } from '../system/files.ts';
import { lstatOrNone } from '../system/real-path.ts';

/**
 * A path that the guard has passed, for some uses. Its fields are private, so it can be neither spread nor written as
 * a literal, and only a holder of authority can make one.
 */
export class CheckedPath<Use extends string = never> {
  readonly #path: string;
  readonly #real: string;
  readonly #uses: Readonly<Record<Use, true>>;

  constructor(authority: Authority, uses: Record<Use, true>, spelled: string, real: string) {
    Authority.require(authority);
    this.#uses = uses;
    this.#path = spelled;
    this.#real = real;
  }

  /** Holds at run time what the types hold, since a cast gets past those. Gives the real path. */
  static require<Use extends string>(use: Use, given: CheckedPath<Use>): string {
    if (#uses in Object(given) && given.#uses[use]) return given.#real;
    throw new TypeError(`the guard has not passed a path for "${use}"`);
  }

  /** Absolute, as the caller spelled it. Replies name this one. */
  get path(): string {
    return this.#path;
  }

  /** With links resolved. The disk is reached by this one, through a verified descriptor. */
  get real(): string {
    return this.#real;
  }

  /** What is there, or with `follow` what a link there leads to. For choosing what to do, and not for showing. */
  stat(follow?: 'follow'): Stats | undefined {
    return (follow ? statOrNone : lstatOrNone)(this.#real);
  }
}

/** Readable, or a folder on the way to something that is. Its entries must still be judged one by one. */
export type Listable = CheckedPath<'list'>;
export type Readable = CheckedPath<'list' | 'read'>;
/** Writable but for built-in protection, of which a transaction asks the user. */
export type Replaceable = CheckedPath<'replace'>;
export type Writable = CheckedPath<'list' | 'read' | 'replace' | 'write'>;
/** A folder in which git may change the repository. */
export type Executable = CheckedPath<'list' | 'read' | 'execute'>;

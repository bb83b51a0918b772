import { sha256 } from '../../../base/digest.ts';
import { permissionDenied, type ScopeError } from '../../../base/errors.ts';
import { andMore } from '../../../base/text.ts';
import { describeRefusal } from '../../../policy/denial.ts';
import type { Refusal } from '../../../policy/policy.ts';
import type { Context } from '../context.ts';
import type { Scope } from '../scope.ts';
import type { Target } from './plan.ts';

const mostNamed = 10;

export function listOf(scope: Scope, paths: readonly string[]): string {
  const named = paths.slice(0, mostNamed).map((each) => scope.show(each));
  return named.join(', ') + andMore(paths.length - mostNamed);
}

export function writeRefusal(scope: Scope, { path, newMode }: Target): Refusal | undefined {
  const type = newMode === '120000' ? 'symlink' : newMode === '160000' ? 'directory' : 'file';
  const refusal = scope.policy.refusal('write', scope.absolute(path), type);
  const unreadable = scope.refusal(path);
  // Where another work tree's rule is what closes the path, only the scope knows of it.
  return unreadable && unreadable.kind !== 'unreadable' ? unreadable : refusal;
}

/** Gathers what stands in the way of a command, so that one reply can name it all. */
export class CommandJudge {
  readonly #refused = new Map<string, Refusal>();
  readonly #protected = new Set<string>();

  constructor(private readonly context: Pick<Context, 'scope' | 'caller' | 'invocation'>) {}

  /** The client must be able to write these itself. */
  requireWritable(paths: Iterable<string>): this {
    for (const path of paths) {
      const refusal = writeRefusal(this.context.scope, { path });
      if (refusal) this.#refused.set(path, refusal);
    }
    return this;
  }

  /** Built-in protection yields to content that the client did not write: `unwritable` after a confirmation. */
  allowStored(targets: Iterable<Target>, { unreadable }: { unreadable: boolean }): this {
    const { scope } = this.context;
    for (const target of targets) {
      const refusal = writeRefusal(scope, target);
      if (refusal?.kind === 'unwritable') this.#protected.add(target.path);
      else if (refusal?.kind === 'unreadable' && unreadable) scope.admits(target.path);
      else if (refusal) this.#refused.set(target.path, refusal);
    }
    return this;
  }

  /** Throws unless the command may go on. */
  settle(): void {
    const { scope, caller, invocation } = this.context;
    if (this.#refused.size > 0) throw this.#denial();
    if (this.#protected.size === 0) return;
    const paths = [...this.#protected].toSorted();
    const command = [...invocation.argv(), ...invocation.allOperands].join(' ').slice(0, 200);
    const rest = paths.length > mostNamed ? ` (list ${sha256(paths.join('\0')).slice(0, 8)})` : '';
    caller.confirm(
      `Let \`git ${command}\` change ${listOf(scope, paths)}${rest} in ${scope.top}? Such files can make a host, a shell or git run code.`,
      'The user can run the command themselves, or lift the protection with unprotect.',
    );
  }

  #denial(): ScopeError {
    const { scope, invocation } = this.context;
    const readable = [...this.#refused.keys()].filter((path) => !scope.refusal(path));
    const reasons = [];
    if (readable.length > 0)
      reasons.push(
        `No write access to ${listOf(scope, readable)}: ${describeRefusal(this.#refused.get(readable[0]!)!, scope.policy)}`,
      );
    if (readable.length < this.#refused.size)
      reasons.push(
        'It would change a path that this client may not read. Name only your own paths, or ask the user to run it.',
      );
    return permissionDenied(`git ${invocation.name} was not run. ${reasons.join(' ')}`, {
      right: 'write',
      paths: readable.slice(0, mostNamed).map((path) => scope.absolute(path)),
    });
  }
}

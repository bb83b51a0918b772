import path from 'node:path';
import { sha256 } from '../base/digest.ts';
import type { Confirm } from '../base/errors.ts';
import { KiB, limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import { pacer } from '../base/scheduling.ts';
import { andMore, cutToBytes, formatBytes } from '../base/text.ts';
import { codecFor } from '../content/codec.ts';
import type { Guard } from '../guard/guard.ts';
import { gitDirectoryRule } from '../policy/compile.ts';
import { howToUnprotect } from '../policy/denial.ts';
import { riskOf, type Refusal } from '../policy/policy.ts';
import { configuredHooks } from '../repo/hook-folders.ts';
import { gitEnvironment } from '../repo/start-git.ts';
import { startOf } from '../system/descriptor.ts';
import type { Environment } from '../system/environment.ts';
import { bytesOf, drain, type LiveEntry, type Tree } from './entry.ts';
import type { Journal } from './journal.ts';

const mostNamed = 10;
const shownDiffBytes = 16 * KiB;

/** The text of a file, or of none. Bytes that are no text are shown as marks, since a shell reads past them. */
function textOf(entry: LiveEntry | undefined, start: Buffer): string {
  const bytes = Buffer.concat([start, entry ? bytesOf(entry) : Buffer.alloc(0)]);
  const codec = codecFor(bytes);
  return codec.decode(bytes.subarray(codec.bom.length)).replaceAll('\0', '\u2400');
}

/** Adds to `questioned` what a change puts where `core.hooksPath` points, or takes from there. */
export async function questionHooks(
  context: { guard: Guard; journal: Journal; environment: Environment; umask: number },
  questioned: Map<string, Refusal>,
  steps: readonly { path: string; spelled: string; from?: string; before: Tree; after: Tree }[],
): Promise<void> {
  const { policy } = context.guard;
  const host = gitEnvironment(context.journal.runtime, context, policy);
  const isHook = await configuredHooks([...host.roots, ...steps.map((step) => path.dirname(step.path))], host);
  if (!isHook) return;
  for (const { path: real, spelled, from, before, after } of steps) {
    const trees = [
      [real, spelled, before],
      [real, spelled, after],
      ...(from ? [[from, from, after] as const] : []),
    ] as const;
    for (const [top, shown, tree] of trees) {
      for (const entry of tree.filter(({ type }) => type !== 'directory')) {
        const file = childOf(top, entry.path);
        if (isHook(file, entry.type === 'symlink') && !policy.isUnprotected(file))
          questioned.set(childOf(shown, entry.path), { kind: 'unwritable', text: 'a hook of git' });
      }
    }
  }
}

/** Asks the user about the protected paths of a change, and shows what it does to those that make something run. */
export async function confirmProtected(
  { guard, confirm }: { guard: Guard; confirm: Confirm },
  summary: string,
  questioned: ReadonlyMap<string, Refusal>,
  steps: readonly { path: string; spelled: string; before: Tree; after: Tree; tailAt?: number }[],
): Promise<void> {
  // What lies in a protected folder is not named.
  const paths = [...questioned.keys()].filter((each) => !questioned.has(path.dirname(each)));
  if (paths.length === 0) return;
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  let diff = '';
  for (const { path: real, spelled, before, after, tailAt = 0 } of steps) {
    const old = new Map(before.map((entry) => [entry.path, entry]));
    for (const entry of after.length > 0 ? after : before.slice(0, 1)) {
      const file = childOf(spelled, entry.path);
      if (entry.type !== 'file' || questioned.get(file)?.kind !== 'unwritable' || !guard.policy.allows('read', file))
        continue;
      const name = guard.show(file);
      const sides = [old.get(entry.path), after.length > 0 ? entry : undefined];
      const isSmall = sides.every((side) => tailAt + (side?.size ?? 0) <= limits.hashedBytes);
      const start = isSmall && tailAt > 0 ? startOf(real, tailAt) : Buffer.alloc(0);
      const [from, to] = sides.map((side) => (isSmall ? textOf(side, start) : ''));
      const options = { headerOptions: FILE_HEADERS_ONLY };
      // What has not run so far is shown whole.
      const starts = sides[0] && sides[1] && (sides[1].mode & ~sides[0].mode & 0o111) !== 0;
      if (starts) diff += `${name} becomes executable.\n`;
      diff += isSmall
        ? createTwoFilesPatch(name, name, starts ? '' : from!, to!, undefined, undefined, options)
        : `${name} is too large to show.\n`;
      // An approval is tied to the question, so that must tell any two contents apart.
      if (sides[1] && (!isSmall || /[\ufffd\u2400]/.test(to!)))
        diff += `The new bytes of ${name} have the SHA-256 ${await drain(sides[1].content!, pacer())}.\n`;
    }
  }
  const shown = cutToBytes(diff, shownDiffBytes);
  const rest =
    shown === diff
      ? ''
      : `\n[${formatBytes(Buffer.byteLength(diff.slice(shown.length)))} more are not shown; the whole is ${sha256(diff).slice(0, 12)}]\n`;
  const named =
    paths
      .slice(0, mostNamed)
      .map((each) => guard.show(each))
      .join(', ') + andMore(paths.length - mostNamed);
  const kinds = new Set([...questioned.values()].map(riskOf));
  const rule = questioned.get(paths[0]!)!;
  if ([...questioned.values()].includes(gitDirectoryRule))
    return confirm(
      `This change (${summary}) includes a git repository, with all of its history and hooks: ${named}. Rules on the paths at its old place do not follow it.${diff && `\n\n${shown}${rest}\n`} Go ahead?`,
      'The user can do it themselves.',
    );
  confirm(
    `This change (${summary}) includes ${named}, under built-in protection: it ${[...kinds].join(', or ')}.${diff && `\n\n${shown}${rest}\n`} Go ahead?`,
    `The user can lift the protection with ${howToUnprotect(guard.policy, 'text' in rule && (rule.lift ?? !rule.text.includes(' ')) ? (rule.lift ?? rule.text) : guard.show(paths[0]!))}.`,
  );
}

import type { SecretKind } from './secrets.ts';

export type Right = 'read' | 'write' | 'execute';

export const capabilities = ['git-hooks', 'git-network', 'git-force', 'network', 'unconfined'] as const;
export type Capability = (typeof capabilities)[number];

export type RuleKind =
  | Right
  /** The folder of a grant that ends in `/*`: it may be listed, or created, though it is not granted itself. */
  | 'read-inside'
  | 'write-inside'
  | 'deny'
  /** Built-in protection, and what lifts it. */
  | 'unreadable'
  | 'unwritable'
  | 'unprotect'
  /** Unreadable if its content is a secret. */
  | 'ambiguous'
  /** A link on the way to what a rule covers. It cannot be moved or removed. With `lift`, that rule is built in. */
  | 'pinned'
  /** Never lifted: `closed` takes every right, `frozen` takes write, `read-only` write and execute. */
  | 'closed'
  | 'frozen'
  | 'read-only';

export interface Rule {
  kind: RuleKind;
  /** The pattern as written, or what a built-in rule stands for. */
  text: string;
  /** Of an `ambiguous` rule. */
  secretKind?: SecretKind;
  /** The pattern that `unprotect` needs, if `text` is none. */
  lift?: string;
  /** Why it is protected, if its kind does not say. */
  risk?: string;
}

/** One name of a pattern: itself, a glob, or any number of folders. */
export type Segment = string | { glob: string } | { anyDepth: true };

export const anyDepth: Segment = { anyDepth: true };

export interface Root {
  /** With every link resolved. All paths inside scopefs start with this form. */
  path: string;
  /** As the user named it. */
  spelled: string;
  /** Whether its disk finds a name in any case. */
  ignoresCase?: boolean;
}

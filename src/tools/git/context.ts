import type { Snapshot } from '../../catalog/snapshot.ts';
import type { ChangeContext } from '../../journal/transaction.ts';
import type { Git, RunOptions } from '../../repo/git.ts';
import type { LiveSnapshot, Refs, SnapshotParts } from '../../repo/snapshot.ts';
import type { GitEnvironment, GitOutput } from '../../repo/start-git.ts';
import type { Client } from '../tool.ts';
import type { Invocation } from './invocation.ts';
import type { Scope } from './scope.ts';

/** What a git command needs of the client that asks for it. */
export interface Caller extends ChangeContext {
  client: Client;
  host: GitEnvironment & { signal: AbortSignal };
  /** The flags that make `scopefs trust` act for this client. */
  launchFlags: string;
  onOutput(chunk: Buffer): void;
  /** Whether the reply is printed whole, with no pages and no default limit. */
  uncut: boolean;
  timeoutMs?: number;
  /** The catalog of the root at a real folder, if it is ready now. */
  catalogAt(folder: string): Promise<{ root: string; snapshot: Snapshot } | undefined>;
}

/** One command in one repository. */
export interface Context {
  caller: Caller;
  invocation: Invocation;
  git: Git;
  scope: Scope;
  /** Real, and in the work tree. */
  cwd: string;
  stdin?: string;
  /** The repository as a changing command found it. It is read while the command is being planned. */
  before?: { parts: SnapshotParts; refs: Promise<Refs>; snapshot: Promise<LiveSnapshot> };
  /** For the reply. */
  notes: string[];
  /** What the call has changed so far. A later failure must own up to it. */
  steps: { undoId?: string }[];
  /** Runs git in `cwd` for output that the caller will see. */
  print(args: readonly string[], options?: RunOptions): Promise<GitOutput>;
}

export interface GitReply extends GitOutput {
  /** A first page to show in place of the start of a very long output. */
  summary?: string;
  undoId?: string;
  /** The repository as a changing command left it. */
  after?: LiveSnapshot;
}

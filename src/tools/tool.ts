import * as z from 'zod';
import type { Handles } from '../base/handles.ts';
import type { Runtime } from '../base/runtime.ts';
import type { Reach } from '../catalog/selection.ts';
import type { Guard } from '../guard/guard.ts';
import type { ChangeContext } from '../journal/transaction.ts';
import type { Access, Launch } from '../policy/launch.ts';
import type { Policy } from '../policy/policy.ts';

/**
 * What a tool can do. Its annotations, its place in a connection's order and who is offered it follow from this.
 * `inspect` changes nothing, `add` only creates, `change` writes files, `git` changes a repository, `program` runs one,
 * and `process` talks to one that is running.
 */
export type Effect = 'inspect' | 'add' | 'change' | 'git' | 'program' | 'process';

/** What a cursor stands for: a call, and how far it got. */
export interface Continuation {
  method: string;
  args: Arguments;
  position: unknown;
}

export type Arguments = Record<string, unknown>;

export interface RunningProgram {
  readonly title: string;
  readonly ended: Promise<void>;
  /** `reason` completes "It was stopped, since". */
  stop(reason: string): void;
}

/** What one client holds between its calls. */
export interface Client {
  readonly launch: Launch;
  /** As the permissions file says now. While that is broken, as it last said. */
  readonly access: Access;
  /** Throws `permission_denied` while the permissions file is broken. */
  readonly guard: Guard;
  /** They are forgotten when the rights change, since they may hold what is no longer readable. */
  readonly cursors: Handles<Continuation>;
  /** Aborts when the client has gone. */
  readonly closed: AbortSignal;
  /** Hears of each save of the permissions file. Gives the way to stop. */
  onRightsChange(listener: () => void): () => void;
  /** Lets the user see a program in the console, and stop it. */
  track(program: RunningProgram): void;
}

/** One call of a tool. Its guard has the client's rights as they were when its turn came. `Position` is what its cursors remember. */
export interface Call<Position = never> extends ChangeContext, Reach {
  client: Client;
  runtime: Runtime;
  /** Aborts when the call is cancelled. */
  signal: AbortSignal;
  /** Aborts at the end of input: a wait should then return what it has. */
  ending: AbortSignal;
  /** The bytes of text that `render` may fill. `Infinity` for `scopefs call`. */
  budget: number;
  /** Where the page starts, when the call has a cursor. The arguments are then those of the first page. */
  position: Position | undefined;
  /** Makes the `next_cursor` for a position that pins `bytes` of memory. */
  cursorTo(position: Position, bytes?: number): string;
  progress(message: string): void;
  /** Gives up the call's place in the connection's order, and among those being served, before a wait. */
  stepAside(): void;
}

/** What any result may carry. The dispatcher renders `cut`, `next_cursor` and `notes`; a tool renders the rest. */
export interface Outcome {
  /** What was left out to fit, and how to narrow the call. One short line. */
  cut?: string;
  next_cursor?: string;
  /** Anything else that the caller must know, such as what was skipped. A few short lines. */
  notes?: string[];
  /** Of a child process. When it is not 0, `--fail-fast` and `scopefs call` fail. */
  exit_code?: number;
  /** Sent beside the text, as image and audio content. */
  media?: { type: 'image' | 'audio'; mimeType: string; data: string }[];
}

export interface Tool<
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodObject = z.ZodObject,
  Position = unknown,
> {
  name: string;
  description: string;
  effect: Effect;
  input: Input;
  /** A function, since only `--structured` needs the schema built. */
  output(): Output;
  /** Whether the dispatcher reads the `cursor` argument into `call.position`. */
  paged?: boolean;
  /** Rewrites a model's habits that are more than another name for an argument. */
  reshape?(args: Arguments): Arguments;
  /** What the audit log may say of the command that is run. */
  commandOf?(args: z.output<Input>): string | undefined;
  /** Whether to offer the tool to a client, where the effect alone does not say. */
  offeredTo?(policy: Policy): boolean;
  run(args: z.output<Input>, call: Call<Position>): Promise<z.output<Output> & Outcome>;
  render(result: z.output<Output>, guard: Guard, args: z.output<Input>): string;
}

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject, Position = never>(
  tool: Tool<Input, Output, Position>,
): Tool {
  return tool as unknown as Tool;
}

/** The `cursor` argument of a paged tool. */
export const cursorArgument = z.string().optional().describe('next_cursor of a cut reply');

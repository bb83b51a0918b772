import * as z from 'zod';
import type { Confirm } from '../base/errors.ts';
import type { Workspace } from '../engine/workspace.ts';
import type { Guard } from '../guard/guard.ts';
import type { Policy } from '../policy/policy.ts';

/**
 * What a tool can do. Its annotations, its place in a connection's order and who is offered it follow from this.
 * `inspect` changes nothing, `add` only creates, `change` writes files, `git` changes a repository, `program` runs one.
 */
export type Effect = 'inspect' | 'add' | 'change' | 'git' | 'program';

/** One call of a tool. `Position` is what its cursors remember. */
export interface Call<Position = never> {
  workspace: Workspace;
  /** With the client's rights as they were when the call's turn came. */
  guard: Guard;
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
  confirm: Confirm;
  progress(message: string): void;
  /** Gives up the call's place in the connection's order, before a wait. */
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

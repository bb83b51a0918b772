import { ScopeError } from '../base/errors.ts';
import { validateArguments, type Arguments } from '../engine/arguments.ts';
import type { Call, Tool } from '../tools/tool.ts';
import { framingBytes, successReply } from './reply.ts';
import type { Session } from './session.ts';

/** A call of an inspecting tool that the server makes for a client, to fill a prompt. */
export interface Lookup {
  tool: Tool;
  args: Arguments;
  /** Whether to leave it out if it fails. */
  optional?: boolean;
  /** Whether to leave out the line that says which call it was. */
  bare?: boolean;
}

const leastBytes = 500;

/** The replies' texts, which share the room of one reply. The cursor of a cut one works with its tool. */
export async function consult(session: Session, lookups: readonly Lookup[], signal: AbortSignal): Promise<string[]> {
  const texts: string[] = [];
  let room = session.workspace.access.maxReplyBytes;
  for (const [index, lookup] of lookups.entries()) {
    try {
      const text = await replyTo(session, lookup, Math.floor(room / (lookups.length - index)), signal);
      room -= Buffer.byteLength(text);
      texts.push(text);
    } catch (error) {
      if (!lookup.optional || !(error instanceof ScopeError)) throw error;
    }
  }
  return texts;
}

async function replyTo(session: Session, lookup: Lookup, bytes: number, signal: AbortSignal): Promise<string> {
  const { workspace, ending } = session;
  const { guard } = workspace;
  const { tool } = lookup;
  const args = validateArguments(tool, lookup.args);
  const budget = Math.max(leastBytes, bytes - framingBytes);
  const call: Call<unknown> = {
    workspace,
    guard,
    signal,
    ending,
    budget,
    position: undefined,
    cursorTo: (position, size) => workspace.cursors.issue({ method: tool.name, args: lookup.args, position }, size),
    confirm(question) {
      throw new ScopeError('confirmation_required', `${question} Call ${tool.name} to be asked.`);
    },
    progress() {},
    stepAside() {},
  };
  const result = await tool.run(args, call);
  const body = tool.render(result, guard, args);
  if (result.exit_code) throw new ScopeError('invalid_request', body);
  const [block] = successReply(result, body, { structured: false, maxBytes: budget + framingBytes }).content;
  const text = block?.type === 'text' ? block.text : '';
  return lookup.bare ? text : `Reply of ${tool.name} ${JSON.stringify(lookup.args)}:\n${text}`;
}

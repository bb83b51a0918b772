import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { ConfirmationNeeded, invalidRequest, toScopeError, type ErrorCode } from '../base/errors.ts';
import { findNamed } from '../base/find-named.ts';
import { limits } from '../base/limits.ts';
import type { SharedRoot } from '../catalog/shared-roots.ts';
import type { Guard } from '../guard/guard.ts';
import { tools } from '../tools/index.ts';
import type { Arguments, Call, Continuation, Effect, Tool } from '../tools/tool.ts';
import { normalizeArguments, validateArguments } from './arguments.ts';
import type { AuditEntry } from './audit-log.ts';
import { Order } from './order.ts';
import { failureOf, framingBytes, successOf, type Reply, type Success } from './reply.ts';
import type { Workspace } from './workspace.ts';

export interface ToolRequest {
  args: Arguments;
  signal: AbortSignal;
  /** In the place of the client's own bound on a reply. */
  maxBytes?: number;
  /** Whether the user has agreed to a question. */
  confirmed?(question: string): boolean;
  /** Whether the caller can put a question to the user. If not, it is left for `scopefs approve`. */
  canAsk?: boolean;
  progress?(message: string): void;
}

const decisions: Partial<Record<ErrorCode, AuditEntry['decision']>> = {
  permission_denied: 'denied',
  rate_limit_exceeded: 'denied',
  confirmation_required: 'unconfirmed',
};

export function findTool(name: string): Tool {
  return findNamed('tool', tools, name);
}

/** One connection of a client, and the one way into a tool. It knows nothing of the protocol that carries the calls. */
export class Connection {
  readonly order = new Order();
  readonly #ending = new AbortController();

  constructor(readonly workspace: Workspace) {
    setMaxListeners(0, this.#ending.signal);
  }

  /** Aborts at the end of input. */
  get ending(): AbortSignal {
    return this.#ending.signal;
  }

  /** Ends waits and subscriptions. Accepted calls go on. */
  endInput(): void {
    this.#ending.abort();
  }

  /** A tool that is not offered to the client still runs, and its guard names the missing right. */
  call(tool: Tool, request: ToolRequest): Promise<Reply> {
    return this.serve({ name: tool.name, effect: tool.effect, signal: request.signal }, (turn) =>
      turn.run(tool, request),
    ).catch((error: unknown) => failureOf(error, request.maxBytes ?? this.workspace.access.maxReplyBytes));
  }

  /** Serves any request within the rate limit and in the connection's order, and logs what the guard decided for it. */
  async serve<Result>(
    { name, effect = 'inspect', signal }: { name: string; effect?: Effect; signal?: AbortSignal },
    work: (turn: Turn) => Promise<Result>,
  ): Promise<Result> {
    const { engine, access } = this.workspace;
    // Taken before the first await, so that turns follow the order of arrival.
    const ticket = this.order.enter(effect);
    const turn = new Turn(this.workspace, this.ending, ticket.leave);
    const started = performance.now();
    let error: ErrorCode | undefined;
    try {
      engine.rates.admit(access);
      if (ticket.turn) await ticket.turn;
      signal?.throwIfAborted();
      return await work(turn);
    } catch (thrown) {
      error = toScopeError(thrown).code;
      throw thrown;
    } finally {
      ticket.leave();
      turn.endWait?.();
      const paths = [...turn.paths].slice(0, limits.auditPaths);
      const denied = turn.denied && [...turn.denied].slice(0, limits.auditPaths);
      const outcome = error ? (decisions[error] ?? 'failed') : denied ? 'denied' : 'allowed';
      engine.audit.add({
        client: access.clientName,
        host: this.workspace.author.host,
        tool: name,
        command: turn.command,
        paths,
        more_paths: turn.paths.size - paths.length || undefined,
        denied,
        reason: turn.reason,
        client_key: denied && this.workspace.key(),
        decision: error && signal?.aborted ? 'cancelled' : outcome,
        error: signal?.aborted ? undefined : error,
        undo_id: turn.undoId,
        approval_id: turn.approvalId,
        duration_ms: Math.round((performance.now() - started) * 100) / 100,
      });
      // A change is on record before it is reported.
      if (effect !== 'inspect') engine.audit.flush();
    }
  }
}

/** One request while it is being served, and what the audit log is to say of it. */
export class Turn {
  readonly paths = new Set<string>();
  denied: Set<string> | undefined;
  reason: string | undefined;
  command: string | undefined;
  undoId: string | undefined;
  approvalId: string | undefined;
  endWait: (() => void) | undefined;
  #guard: Guard | undefined;

  constructor(
    readonly workspace: Workspace,
    private readonly ending: AbortSignal,
    /** Gives up the request's place in the connection's order. */
    readonly stepAside: () => void,
  ) {}

  get guard(): Guard {
    return (this.#guard ??= this.workspace.guard.reportingTo((absolute, denial) => {
      this.paths.add(absolute);
      if (denial) (this.denied ??= new Set()).add(absolute);
      this.reason ??= denial?.message;
    }));
  }

  readonly rootOf = (real: string): SharedRoot => this.workspace.rootOf(this.guard.policy, real);

  /** Validates, pages, runs and renders. */
  async run(tool: Tool, request: ToolRequest): Promise<Success> {
    const { workspace, guard } = this;
    const { engine, access, launch } = workspace;
    const { maxBytes = access.maxReplyBytes } = request;
    const { args: given, position } = resume(workspace, tool, normalizeArguments(tool, request.args));
    const args = validateArguments(tool, given);
    this.command ??= tool.commandOf?.(args);
    const actor = { by: access.clientName, effect: tool.effect };
    const result = await this.#runConfirmed(tool, args, request, {
      tool: tool.name,
      client: workspace,
      author: workspace.author,
      runtime: engine,
      journal: engine.journal,
      environment: launch.environment,
      umask: launch.umask,
      guard,
      signal: request.signal,
      ending: this.ending,
      budget: maxBytes - framingBytes,
      position,
      rootOf: this.rootOf,
      announce: (paths, change) => engine.roots.announce({ ...actor, paths }, change),
      cursorTo: (next, bytes) => workspace.cursors.issue({ method: tool.name, args: given, position: next }, bytes),
      progress: (message) => request.progress?.(message),
      stepAside: () => {
        this.stepAside();
        this.endWait ??= workspace.waits.begin();
      },
    });
    this.undoId = result.undo_id as string | undefined;
    return successOf(result, tool.render(result, guard, args), maxBytes);
  }

  /** A tool stops at a question before it changes anything, so with an approval it is simply run again. */
  async #runConfirmed(
    tool: Tool,
    args: Arguments,
    request: ToolRequest,
    call: Omit<Call<unknown>, 'confirm'>,
  ): Promise<Success['result']> {
    const agreed = new Set<string>();
    const confirm = (question: string, howToAllow: string): void => {
      if (!agreed.has(question) && !request.confirmed?.(question)) throw new ConfirmationNeeded(question, howToAllow);
      agreed.add(question);
    };
    for (;;) {
      try {
        return await tool.run(args, Object.assign(call, { confirm }));
      } catch (error) {
        if (!(error instanceof ConfirmationNeeded)) throw error;
        const { seekApproval } = await import('./seek-approval.ts');
        // Only another approval can carry one that is used up over to the next try.
        const canAsk = request.canAsk === true && this.approvalId === undefined;
        const stopped = { name: tool.name, args, agreed, canAsk, onApproval: (id: string) => (this.approvalId = id) };
        for (const question of seekApproval(this.workspace, stopped, error)) agreed.add(question);
      }
    }
  }
}

/** A cursor brings back the arguments of its first page, so they may be repeated or left out. Only `limit` may differ. */
function resume(workspace: Workspace, tool: Tool, args: Arguments): Pick<Continuation, 'args' | 'position'> {
  if (!tool.paged || args.cursor === undefined) return { args, position: undefined };
  const { cursor, ...rest } = args;
  const earlier = typeof cursor === 'string' ? workspace.cursors.get(cursor) : undefined;
  if (earlier?.method !== tool.name) {
    throw invalidRequest(
      `This cursor has expired, or was not given to this client by ${tool.name}. Call again without it.`,
    );
  }
  const first = validateArguments(tool, earlier.args);
  const changed = Object.keys(rest).find(
    (name) => name !== 'limit' && name in first && !isDeepStrictEqual(rest[name], first[name]),
  );
  if (changed)
    throw invalidRequest(
      `This cursor continues a call with another \`${changed}\`. Send the cursor alone, or drop it to start anew.`,
    );
  return { args: { ...earlier.args, ...('limit' in rest && { limit: rest.limit }) }, position: earlier.position };
}

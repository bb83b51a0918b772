import { ProtocolError } from '@modelcontextprotocol/server';
import { explain, type ErrorCode } from '../base/errors.ts';
import { limits as baseLimits } from '../base/limits.ts';
import { abridge } from '../base/text.ts';
import { Guard } from '../files/guard.ts';
import { audit, type AuditEntry } from '../workspace/audit-log.ts';
import { limits } from '../workspace/limits.ts';
import type { Workspace } from '../workspace/workspace.ts';

type Fields = Record<string, unknown>;

/** A request as far as it got. */
export interface Attempt {
  tool: string;
  /** From `performance.now()`. */
  started: number;
  args: Fields;
  result?: Fields;
  error?: unknown;
  cancelled?: boolean;
}

const pathFields = ['path', 'paths', 'source', 'destination', 'cwd', 'uri'];

const decisions: Partial<Record<ErrorCode, AuditEntry['decision']>> = {
  permission_denied: 'denied',
  rate_limit_exceeded: 'denied',
  confirmation_required: 'unconfirmed',
};

/** Logs a request. Only the fields named in this file are taken from it, so no content can reach the log. */
export function auditAttempt({ access }: Workspace, attempt: Attempt): void {
  // The workspace's own is withheld while the permissions file is broken.
  const guard = new Guard(access.policy);
  const { tool, args, result } = attempt;
  const error = attempt.error === undefined ? undefined : codeOf(attempt.error);
  // The files of a patch or an undo are known only from the result.
  const changed = result?.undo_id === undefined ? undefined : result.files;
  const paths = [...new Set([args, args.edits, changed].flat().flatMap((each) => pathsIn(each, guard)))];
  audit({
    client: access.clientName,
    tool,
    command: commandOf(tool, args),
    paths: paths.slice(0, limits.auditPaths),
    more_paths: paths.length > limits.auditPaths ? paths.length - limits.auditPaths : undefined,
    decision: error === undefined ? 'allowed' : attempt.cancelled ? 'cancelled' : (decisions[error] ?? 'failed'),
    error: attempt.cancelled ? undefined : error,
    undo_id: result?.undo_id as string | undefined,
    duration_ms: Math.round((performance.now() - attempt.started) * 100) / 100,
  });
}

function codeOf(error: unknown): ErrorCode {
  if (!(error instanceof ProtocolError)) return explain(error).code;
  return (error.data as { code?: ErrorCode } | undefined)?.code ?? 'invalid_request';
}

function pathsIn(holder: unknown, guard: Guard): string[] {
  if (typeof holder !== 'object' || holder === null) return [];
  const paths: string[] = [];
  for (const field of pathFields) {
    const value = (holder as Fields)[field];
    if (value === undefined) continue;
    for (const typed of Array.isArray(value) ? value : [value])
      if (typeof typed === 'string') paths.push(absoluteIfPossible(typed, guard));
  }
  return paths;
}

function absoluteIfPossible(typed: string, guard: Guard): string {
  try {
    return guard.absolute(typed);
  } catch {
    return abridge(typed, baseLimits.pathLength);
  }
}

/** The first word only: later ones may be a commit message or a search. */
function commandOf(tool: string, args: Fields): string | undefined {
  const isGit = tool.endsWith('git');
  const named: unknown = isGit ? [args.args].flat()[0] : tool === 'prompts/get' ? args.name : args.command;
  if (typeof named !== 'string') return undefined;
  return isGit ? /^[a-z-]{1,40}/.exec(named)?.[0] : abridge(named, 200);
}

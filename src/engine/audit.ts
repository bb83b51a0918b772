import { ProtocolError } from '@modelcontextprotocol/server';
import { homedir } from 'node:os';
import { toScopeError, type ErrorCode } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { abridge } from '../base/text.ts';
import { parsePath } from '../guard/spelling.ts';
import type { Root } from '../policy/rule.ts';
import type { Access } from './access.ts';
import { audit, type AuditEntry } from './audit-log.ts';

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

const home = homedir();
const pathFields = ['path', 'paths', 'source', 'destination', 'cwd', 'uri'];

const decisions: Partial<Record<ErrorCode, AuditEntry['decision']>> = {
  permission_denied: 'denied',
  rate_limit_exceeded: 'denied',
  confirmation_required: 'unconfirmed',
};

/** Logs a request. Only the fields named in this file are taken from it, so no content can reach the log. */
export function auditAttempt(access: Access, attempt: Attempt): void {
  const { tool, args, result } = attempt;
  const error = attempt.error === undefined ? undefined : codeOf(attempt.error);
  // The files of a patch or an undo are known only from the result.
  const changed = result?.undo_id === undefined ? undefined : result.files;
  const typed: string[] = [];
  for (const holders of [args, args.edits, changed]) collectPaths(holders, typed);
  const paths = [...new Set(typed.map((each) => absoluteIfPossible(each, access.policy.roots)))];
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
  if (!(error instanceof ProtocolError)) return toScopeError(error).code;
  return (error.data as { code?: ErrorCode } | undefined)?.code ?? 'invalid_request';
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value == null ? [] : [value];
}

function collectPaths(holders: unknown, paths: string[]): void {
  for (const holder of listOf(holders) as (Fields | null)[]) {
    for (const field of pathFields) {
      for (const typed of listOf(holder?.[field])) if (typeof typed === 'string') paths.push(typed);
    }
  }
}

function absoluteIfPossible(typed: string, roots: readonly Root[]): string {
  try {
    return parsePath(typed, roots, home);
  } catch {
    return abridge(typed, limits.pathLength);
  }
}

/** The first word only: later ones may be a commit message or a search. */
function commandOf(tool: string, args: Fields): string | undefined {
  const isGit = tool.endsWith('git');
  const named: unknown = isGit ? listOf(args.args)[0] : tool === 'prompts/get' ? args.name : args.command;
  if (typeof named !== 'string') return undefined;
  return isGit ? /^[a-z-]{1,40}/.exec(named)?.[0] : abridge(named, 200);
}

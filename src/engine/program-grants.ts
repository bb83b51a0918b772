import { homedir } from 'node:os';
import path from 'node:path';
import { invalidRequest } from '../base/errors.ts';
import { resolveTyped } from '../base/paths.ts';
import type { Launch, ProgramGrants } from '../policy/launch.ts';
import type { Policy } from '../policy/policy.ts';
import type { Rule } from '../policy/rule.ts';
import type { ClientEntry } from '../policy/schema.ts';
import { namedVariables } from '../system/environment.ts';

/** `rules` are those that the user wrote, in the flags or in the file. */
export function programGrants(
  launch: Launch,
  policy: Policy,
  rules: readonly Rule[],
  client?: ClientEntry,
  file?: string,
): ProgramGrants {
  const names = [...launch.env, ...(client?.permissions.env ?? [])];
  if (names.some((name) => name.includes('=')))
    throw invalidRequest(
      '--env and "env" take the name of a variable. Set its value in the environment of the server.',
    );
  const readable = [
    ...launch.execRead.map((typed) => resolveTyped(typed, launch.cwd, homedir())),
    ...(client?.permissions.exec_read ?? []).map((typed) => resolveTyped(typed, path.dirname(file!), homedir())),
  ];
  const lines = [
    ...rules.map(({ kind, text }) => `${kind} ${text}`),
    ...policy.roots.map((root) => `root ${root.path}`),
    ...[...policy.parts.capabilities].map((name) => `allow ${name}`),
    ...names.map((name) => `env ${name}`),
    ...readable.map((folder) => `exec-read ${folder}`),
  ];
  const takes = (line: string): boolean => /^(deny|read-only) /.test(line);
  return {
    variables: namedVariables(launch.variables, names),
    readable,
    given: lines.filter((line) => !takes(line)),
    taken: lines.filter(takes),
  };
}

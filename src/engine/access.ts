import { homedir } from 'node:os';
import path from 'node:path';
import { invalidRequest, ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { isWithin, resolveTyped } from '../base/paths.ts';
import { didYouMean } from '../base/text.ts';
import { secretFinder } from '../guard/secret-files.ts';
import {
  compilePolicy,
  placePattern,
  type PathRule,
  type PolicySource,
  type WrittenPattern,
} from '../policy/compile.ts';
import type { Access, Launch } from '../policy/launch.ts';
import type { PermissionsFile } from '../policy/permissions-file.ts';
import type { Root } from '../policy/rule.ts';
import type { ClientEntry } from '../policy/schema.ts';
import { findOnPath, isProgram } from '../system/environment.ts';
import { ignoresCase } from '../system/letter-case.ts';
import { realPath } from '../system/real-path.ts';
import { LinkSurvey } from './link-survey.ts';
import { machineRules } from './machine-rules.ts';
import { programGrants } from './program-grants.ts';
import { narrowRoots, toRoots, warnOfMissingRoots, workingDirectoryRoot } from './roots.ts';

/** The part of a policy that comes either from a file or from the DIRs. */
interface Grants extends Pick<PolicySource, 'roots' | 'anchors' | 'patterns' | 'pathRules'> {
  identity: string;
  client?: ClientEntry;
}

export async function loadAccess(launch: Launch, stateFolder: string): Promise<Access> {
  return (await accessLoader(launch, stateFolder, new LinkSurvey()))();
}

/** A function that reads the client's access anew. It is synchronous, so that no call can slip past a reload. */
export async function accessLoader(launch: Launch, stateFolder: string, survey: LinkSurvey): Promise<() => Access> {
  if (launch.permissions === undefined) return () => accessOf(launch, stateFolder, survey, grantsOfFlags(launch));
  const file = resolveTyped(launch.permissions, launch.cwd, homedir());
  const { readPermissions } = await import('./read-permissions.ts');
  return () => accessOf(launch, stateFolder, survey, grantsOfFile(readPermissions(file), file, launch), file);
}

function accessOf(launch: Launch, stateFolder: string, survey: LinkSurvey, grants: Grants, file?: string): Access {
  const { roots, anchors, patterns, pathRules, identity, client } = grants;
  const flagged = (['deny', 'unprotect'] as const).flatMap((kind) =>
    launch[kind].map((text): WrittenPattern => ({ kind, text, origin: `--${kind}` })),
  );
  // A link outside the DIRs that narrow the roots may lead into them.
  const surveyed = [...anchors.roots, ...roots];
  survey.start(surveyed);
  const deniedTargets = [...patterns, ...flagged]
    .filter(({ kind }) => kind === 'deny')
    .flatMap((pattern) => placePattern(pattern, anchors).flatMap((placed) => survey.denied(pattern.text, placed)));
  const granted = patterns
    .filter(({ kind }) => kind === 'read' || kind === 'write')
    .flatMap((pattern) => placePattern(pattern, anchors).map(({ base }) => base))
    .filter((base) => surveyed.some((root) => isWithin(base, root.path)) && realPath(base) === base);
  const policy = compilePolicy({
    roots,
    anchors,
    patterns: [...patterns, ...flagged],
    pathRules: [
      ...pathRules,
      ...deniedTargets,
      ...machineRules({ roots: surveyed.map((root) => root.path), granted }, stateFolder, file, survey),
    ],
    programs: launch.exec.map((program) => locateProgram(program, launch)),
    capabilities: [...(client?.permissions.allow ?? []), ...launch.allow],
    readOnly: launch.readOnly,
    fromFile: file !== undefined,
    holdsSecret: secretFinder(roots),
  });
  return {
    identity,
    clientName: client?.client_id ?? 'local',
    policy,
    programs: programGrants(launch, policy, [...patterns, ...flagged, ...pathRules], client, file),
    file,
    structured: launch.structured || (client?.structured ?? false),
    maxReplyBytes: launch.maxReplyBytes ?? client?.max_reply_bytes ?? limits.replyBytes,
    callsPerMinute: client?.rate_limit?.per_minute,
    warnings: warnOfMissingRoots(roots),
  };
}

function anchorsAt(roots: readonly Root[]): PolicySource['anchors'] {
  const known = new Map<string, string>();
  const remembered = (absolute: string): string =>
    known.get(absolute) ?? known.set(absolute, realPath(absolute)).get(absolute)!;
  return { roots, home: homedir(), realPath: remembered, isProgram, ignoresCase };
}

function grantsOfFlags(launch: Launch): Grants {
  if (launch.client !== undefined)
    throw invalidRequest('--client names a client of a permissions file. Add --permissions FILE.');
  const writable = launch.roots.length > 0 ? toRoots(launch.roots, launch.cwd) : workingDirectoryRoot(launch.cwd);
  const readOnly = toRoots(launch.read, launch.cwd);
  const roots = [...writable, ...readOnly];
  const grant = (kind: PathRule['kind'], to: readonly Root[]): PathRule[] =>
    to.map((root) => ({ kind, text: root.path, path: root.path }));
  // A --read folder inside a writable root is carved out of it; one around a writable root is not.
  const carvedOut = readOnly.filter(
    (root) => !writable.some((inner) => inner.path !== root.path && isWithin(inner.path, root.path)),
  );
  return {
    roots,
    anchors: anchorsAt(roots),
    patterns: [],
    pathRules: [
      ...grant('read', roots),
      ...grant('write', writable),
      ...grant('execute', writable),
      ...carvedOut.map((root): PathRule => ({ kind: 'read-only', text: `--read ${root.spelled}`, path: root.path })),
    ],
    identity: JSON.stringify({ roots: [...new Set(roots.map((root) => root.path))].toSorted() }),
  };
}

function grantsOfFile(permissions: PermissionsFile, file: string, launch: Launch): Grants {
  if (launch.read.length > 0)
    throw invalidRequest('--read cannot add to the roots of a permissions file. Add the folder to its "roots".');
  const client = chooseClient(permissions.clients, launch.client, file);
  const anchors = anchorsAt(toRoots(permissions.roots, path.dirname(file)));
  // A mistake in another client's rules is found now, not when that client is next launched.
  for (const other of permissions.clients) {
    if (other !== client) for (const pattern of permissions.patternsOf(other)) placePattern(pattern, anchors);
  }
  return {
    roots: launch.roots.length > 0 ? narrowRoots(anchors.roots, toRoots(launch.roots, launch.cwd)) : anchors.roots,
    anchors,
    patterns: permissions.patternsOf(client),
    pathRules: [],
    identity: JSON.stringify({ file: realPath(file), client: client.client_id }),
    client,
  };
}

function chooseClient(clients: readonly ClientEntry[], wanted: string | undefined, file: string): ClientEntry {
  const chosen =
    wanted === undefined && clients.length === 1 ? clients[0] : clients.find((client) => client.client_id === wanted);
  if (chosen) return chosen;
  const ids = clients.map((client) => client.client_id);
  const cause = wanted === undefined ? 'has several clients.' : `has no client "${wanted}".${didYouMean(wanted, ids)}`;
  throw invalidRequest(`${file} ${cause} Pass --client with one of: ${ids.join(', ')}.`, {
    forClient:
      wanted === undefined
        ? 'It now has several clients, and the launch names none.'
        : 'It has no entry for this client.',
  });
}

function locateProgram(typed: string, { cwd, environment }: Launch): string {
  const found = path.basename(typed) === typed ? findOnPath(typed, environment) : resolveTyped(typed, cwd, homedir());
  if (found === undefined || !isProgram(found))
    throw new ScopeError(
      'file_not_found',
      `--exec ${typed}: no such program. Give a name on PATH, or the path of an executable file.`,
    );
  // Its own name is kept, since some programs act on the name that they are called by.
  return path.join(realPath(path.dirname(found)), path.basename(found));
}

// An archive is treated as the folder that it stands for: no way of handling it whole may uncover a member.
import path from 'node:path';
import { permissionDenied, toScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import type { Runtime } from '../base/runtime.ts';
import { createDocuments, type DocumentSource } from '../content/documents.ts';
import { formatOf } from '../content/formats/index.ts';
import { inMemory } from '../content/lines.ts';
import type { CheckedPath, Readable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';
import { describeRefusal } from '../policy/denial.ts';
import type { Refusal } from '../policy/policy.ts';
import { isArchiveName, memberRefusal, secretRefusal, type ArchivePath } from './members.ts';

export interface ArchiveContext {
  guard: Guard;
  runtime: Runtime;
  signal: AbortSignal;
}

/** For a call that gives the stored bytes of a file, and so all members of an archive. */
export async function requireWholeArchive(
  context: ArchiveContext,
  archive: ArchivePath,
  file: DocumentSource,
): Promise<void> {
  const refusal = await uncoveredMember(context, file, archive);
  if (refusal) throw outOfReach(context.guard, archive, refusal, 'Read its other members one by one.');
}

/** For a change of an archive's stored bytes, which could quote a member, or make it one that no listing names. */
export async function requireChangeableArchive(context: ArchiveContext, target: Readable): Promise<void> {
  if (![target.path, target.real].some(isArchiveName)) return;
  const file = context.guard.open(target);
  await requireWholeArchive(context, target, file).finally(() => file.close());
}

/** For some entries of a tree that is moved or copied. What hides a member must still hide it at the destination. */
export async function requireMembersStayHidden(
  context: ArchiveContext,
  source: CheckedPath,
  destination: CheckedPath,
  entries: readonly { path: string; type: string }[],
): Promise<void> {
  const { guard } = context;
  for (const { path: inner, type } of entries) {
    if (type !== 'file') continue;
    const from = inside(source, inner);
    if (![from.path, from.real].some(isArchiveName)) continue;
    const to = childOf(destination.real, inner);
    // Built-in protection goes by a member's name alone.
    if (isArchiveName(to) && !guard.policy.dependsOnPlace) continue;
    const readable = guard.probe((silent) => silent.readable(from.path));
    if (!readable) continue;
    const file = guard.open(readable);
    try {
      const refusal = await uncoveredMember(context, file, from, isArchiveName(to) ? to : undefined);
      if (refusal) throw outOfReach(guard, from, refusal, 'Nothing was changed. Ask the user to move or copy it.');
    } finally {
      file.close();
    }
  }
}

/** Why a member is hidden, of one that would not be if the archive were at `to` or, without that, were no archive. */
async function uncoveredMember(
  context: ArchiveContext,
  file: DocumentSource,
  archive: ArchivePath,
  to?: string,
  depth = 1,
): Promise<Refusal | undefined> {
  const { policy } = context.guard;
  const format = formatOf(archive, file.read(0, limits.sniffedBytes));
  if (!format.unpack) return undefined;
  const documents = context.runtime.service(createDocuments);
  const listing = await unlessUnreadable(
    async () => documents.kept(file, format) ?? documents.extract(file, format).result,
  );
  const unpack = (name: string): Promise<Buffer | undefined> =>
    unlessUnreadable(() => documents.member(file, format, name, context.signal));
  for (const name of listing?.pages.flatMap(({ members = [] }) => members) ?? []) {
    if (to !== undefined && memberRefusal(policy, { path: to, real: to }, name)) continue;
    const member = inside(archive, name);
    let refusal = memberRefusal(policy, archive, name);
    if (!refusal && policy.contentDecides(member.real) && !(to && policy.contentDecides(childOf(to, name)))) {
      const bytes = await unpack(name);
      refusal = bytes && secretRefusal(policy, member, bytes);
    }
    const nested = !refusal && isArchiveName(name) && depth < limits.nestedArchives && (await unpack(name));
    if (nested) {
      const source = {
        ...inMemory(nested),
        stats: file.stats,
        statNow: () => file.statNow(),
        member: path.posix.join(file.member ?? '', name),
      };
      refusal = await uncoveredMember(context, source, member, to && childOf(to, name), depth + 1);
    }
    if (refusal) return refusal;
  }
  return undefined;
}

/** What is damaged, encrypted or too large has no members that a rule could name. */
function unlessUnreadable<Result>(read: () => Promise<Result>): Promise<Result | undefined> {
  return read().catch((error: unknown) =>
    ['timeout', 'server_error'].includes(toScopeError(error).code) ? Promise.reject(error) : undefined,
  );
}

function inside({ path: spelled, real }: ArchivePath, inner: string): ArchivePath {
  return { path: childOf(spelled, inner), real: childOf(real, inner) };
}

function outOfReach(guard: Guard, archive: ArchivePath, refusal: Refusal, next: string): Error {
  return permissionDenied(
    `${guard.show(archive.path)} holds a member that is out of reach: ${describeRefusal(refusal, guard.policy)} ${next}`,
    { right: 'read', path: archive.path, reason: refusal.kind },
  );
}

import path from 'node:path';
import type { PageText } from '../content/documents-text.ts';
import type { Named } from '../content/formats/index.ts';
import { isProtection, type Policy, type Refusal } from '../policy/policy.ts';
import { looksSecret } from '../policy/secrets.ts';

/** Both names of an archive, which may itself be a member. */
export type ArchivePath = Exclude<Named, string>;

export function isArchiveName(name: string): boolean {
  return /\.zip$/i.test(name);
}

/** Where a member is judged: below the archive, and where it would be unpacked, so that a backup uncovers nothing. */
function placesOf(archive: ArchivePath, member: string): Record<'below' | 'unpacked', string[]> {
  const folders = [...new Set([archive.path, archive.real])];
  const parents = folders.map((each) => path.dirname(each));
  // The archives around this one may be unpacked too.
  const outer = parents.map((each) =>
    each
      .split(path.sep)
      .filter((name) => !isArchiveName(name))
      .join(path.sep),
  );
  const placeIn = (folder: string): string => path.join(folder, member);
  return { below: folders.map(placeIn), unpacked: [...new Set([...parents, ...outer])].map(placeIn) };
}

/** Why the client may not read a member, by its name alone. A rule of its own goes before built-in protection. */
export function memberRefusal(policy: Policy, archive: ArchivePath, member: string): Refusal | undefined {
  const { below, unpacked } = placesOf(archive, member);
  const refusals = [...below, ...unpacked].flatMap((place, at) => {
    const refusal = policy.refusal('read', place);
    return refusal && (at < below.length || refusal.kind === 'deny') ? [refusal] : [];
  });
  return refusals.find((refusal) => !isProtection(refusal)) ?? refusals[0];
}

/** Why the client may not read a member whose name leaves that to its content. */
export function secretRefusal(policy: Policy, member: ArchivePath, bytes: Buffer): Refusal | undefined {
  const name = [member.path, member.real].find((each) => {
    const kind = policy.contentDecides(each);
    return kind && kind !== 'env' && looksSecret(bytes, kind);
  });
  return name === undefined ? undefined : { kind: 'unreadable', text: path.basename(name) };
}

/** A page as this client may see it. As in `list`, a denied name is left out and a protected one is marked. */
export function shownBytes(policy: Policy, archive: ArchivePath, { bytes, members }: PageText): Buffer {
  if (!members) return bytes;
  const lines = bytes.toString().split('\n');
  const shown = members.map((member, at) => {
    const refusal = memberRefusal(policy, archive, member);
    if (!refusal) return `${lines[at]}\n`;
    return isProtection(refusal) ? `${lines[at]!.replace(/\([^(]*$/, '(protected)')}\n` : '';
  });
  return Buffer.from(shown.join(''));
}

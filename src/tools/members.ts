import path from 'node:path';
import type { PageText } from '../content/documents-text.ts';
import type { Named } from '../content/formats/index.ts';
import { isProtection, type Policy, type Refusal } from '../policy/policy.ts';

/** Both names of an archive, which may itself be a member. */
export type ArchivePath = Exclude<Named, string>;

/** Where a member is judged: below the archive, and where it would be unpacked, so that a backup uncovers nothing. */
export function placesOf(archive: ArchivePath, member: string): string[] {
  const folders = [...new Set([archive.path, archive.real])];
  return [...folders, ...folders.map((each) => path.dirname(each))].map((folder) => path.join(folder, member));
}

/** Why the client may not read a member, by its name alone. A rule of its own goes before built-in protection. */
export function memberRefusal(policy: Policy, archive: ArchivePath, member: string): Refusal | undefined {
  const places = placesOf(archive, member);
  const refusals = places.flatMap((place, at) => {
    const refusal = policy.refusal('read', place);
    return refusal && (at < places.length / 2 || refusal.kind === 'deny') ? [refusal] : [];
  });
  return refusals.find((refusal) => !isProtection(refusal)) ?? refusals[0];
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

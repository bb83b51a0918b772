import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { atEntry } from './descriptor.ts';
import { platform } from './platform.ts';
import { lstatOrNone } from './real-path.ts';

/** Extended attributes by name, in base64. On Linux, ACLs are among them. */
export type Xattrs = Readonly<Record<string, string>>;

const defaultAcl = 'system.posix_acl_default';
const acls = new Set(['system.posix_acl_access', defaultAcl, 'system.nfs4_acl']);
/** The system gives these to each file by itself. */
const systemsOwn = /^(com\.apple\.(provenance|macl|decmpfs|rootless)|security\.(ima|evm))$/;
/** The privileges of a program. Linux takes them away when its content or its owner changes. */
export const capabilities = 'security.capability';

/** Its functions take paths, and do not follow a link at the end of one. */
const library = lazy(() => ({
  loaded: platform.isWindows
    ? undefined
    : unlessFailing(() => require('@napi-rs/xattr') as typeof import('@napi-rs/xattr')),
}));

/** Whether there may be attributes that cannot be read: some hosts refuse native addons, and some machines have no build. */
export function areXattrsOutOfReach(): boolean {
  return !platform.isWindows && !library().loaded;
}

/** None where the file system has no attributes. */
function namesAt(at: string): string[] {
  return (unlessFailing(() => library().loaded?.listAttributesSync(at)) ?? []).filter((name) => !systemsOwn.test(name));
}

function valueAt(at: string, name: string): string | undefined {
  return unlessFailing(() => library().loaded?.getAttributeSync(at, name)?.toString('base64'));
}

export function readXattrs(real: string): Xattrs | undefined {
  // Most files have none, and are spared the verified way.
  if (namesAt(real).length === 0) return undefined;
  return atEntry(real, (at) => Object.fromEntries(namesAt(at).map((name) => [name, valueAt(at, name) ?? ''])));
}

export function hasCapabilities(real: string): boolean {
  return !platform.hidesAcls && namesAt(real).includes(capabilities);
}

/** From <linux/posix_acl.h>. */
const aclTags = { owner: 0x01, group: 0x04, mask: 0x10, other: 0x20 };

/** The mode bits that a new entry at this path does not get. A folder's default ACL takes the place of the umask. */
export function umaskAt(real: string, umask: number): number {
  if (platform.hidesAcls) return umask;
  const folder = path.dirname(real);
  if (!namesAt(folder).includes(defaultAcl))
    return folder === real || lstatOrNone(folder) ? umask : umaskAt(folder, umask);
  const acl = Buffer.from(valueAt(folder, defaultAcl) ?? '', 'base64');
  const rights = new Map<number, number>();
  for (let at = 4; at + 8 <= acl.length; at += 8) rights.set(acl.readUInt16LE(at), acl.readUInt16LE(at + 2));
  const [owner, group, other] = [
    aclTags.owner,
    rights.has(aclTags.mask) ? aclTags.mask : aclTags.group,
    aclTags.other,
  ].map((tag) => rights.get(tag));
  return owner === undefined ? umask : 0o777 & ~((owner << 6) | (group! << 3) | other!);
}

/** Gives a new entry these attributes, and takes away an ACL that it has only inherited. Returns the names that it could not. */
export function writeXattrs(real: string, wanted: Xattrs = {}, { keepsInherited = false } = {}): string[] {
  const inherited = (keepsInherited ? [] : namesAt(real)).filter(
    (name) => name.startsWith('system.posix_acl') && !(name in wanted),
  );
  if (inherited.length + Object.keys(wanted).length === 0) return [];
  return atEntry(real, (at) => {
    const fails = (action: () => void): boolean => !unlessFailing(() => (action(), true));
    const isLost = ([name, value]: [string, string]): boolean =>
      valueAt(at, name) !== value &&
      fails(() => library().loaded!.setAttributeSync(at, name, Buffer.from(value, 'base64')));
    // An ACL may take away the right to set the others.
    const ordered = Object.entries(wanted).toSorted(([a], [b]) => Number(acls.has(a)) - Number(acls.has(b)));
    return [
      ...inherited.filter((name) => fails(() => library().loaded!.removeAttributeSync(at, name))),
      ...ordered.filter(isLost).map(([name]) => name),
    ];
  });
}

export function isAcl(name: string): boolean {
  return acls.has(name);
}

import path from 'node:path';
import { ScopeError, unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import type { Policy } from '../../policy/policy.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { linkTargetOf } from '../../system/sandbox/entries.ts';
import type { Mount } from '../../system/sandbox/sandbox.ts';
import { childrenOf } from '../visibility.ts';
import type { Boundary } from './survey.ts';

/** The mounts that hold a scope inside the roots. */
export function mountsOf(boundaries: readonly Boundary[], policy: Policy): Mount[] {
  const mounts = new Map<string, Boundary>();
  const misnamed = boundaries.filter(({ bytes }) => bytes);
  // A link cannot be mounted on. It leads only to what the program sees anyway, and the watchdog puts it back.
  for (const each of boundaries)
    if (!each.bytes && (each.type !== 'symlink' || each.around === 'way')) mounts.set(each.path, each);

  const causes = new Map<string, number>();
  for (const each of boundaries) {
    const before = mounts.size;
    // A rename of a parent would carry an entry away from its rule, and a mount point cannot be renamed.
    for (let up = path.dirname(each.path); each.around === 'write' && policy.rootOf(up); up = path.dirname(up)) {
      if (mounts.has(up)) break;
      mounts.set(up, { path: up, reach: 'write', around: 'write', type: 'directory', isFolder: true, isExposed: true });
    }
    const cause = causeOf(each, policy);
    causes.set(cause, (causes.get(cause) ?? 0) + 1 + mounts.size - before);
  }
  if (mounts.size + misnamed.length <= limits.sandboxMounts) return [...mounts.values(), ...misnamed];
  const [cause] = [...causes].toSorted((a, b) => b[1] - a[1])[0]!;
  throw new ScopeError(
    'limit_exceeded',
    `Nothing ran: the sandbox would need over ${limits.sandboxMounts} mounts to hold this scope, most of them for ${cause}, or serve a smaller root.`,
  );
}

/**
 * A mask still shows its name. So a read-only folder with a denied entry or a hidden link is made again from its other
 * entries, as far as there are mounts to spare. In a writable one, new files would then be lost.
 */
export function withoutDeniedNames(mounts: readonly Mount[], boundaries: readonly Boundary[], policy: Policy): Mount[] {
  const unnamed = boundaries.filter(
    ({ path: real, reach, around, type }) =>
      reach === 'hidden' && around === 'read' && (type === 'symlink' || policy.refusal('read', real)?.kind === 'deny'),
  );
  const dropped = new Set(unnamed.map((each) => each.path));
  let all = [...mounts];
  for (const folder of new Set(unnamed.map((each) => path.dirname(each.path)))) {
    const isDropped = (real: string): boolean =>
      real === folder || (dropped.has(real) && path.dirname(real) === folder);
    const kept = all.filter((mount) => !isDropped(mount.path));
    const taken = new Set([...kept.map((mount) => mount.path), ...dropped]);
    const others = (unlessFailing(() => childrenOf(folder)) ?? []).flatMap(({ name, type }): Mount[] => {
      const real = childOf(folder, name);
      if (taken.has(real) || type === 'other' || !lstatOrNone(real) || !policy.allows('read', real, type)) return [];
      const target = type === 'symlink' ? linkTargetOf(real) : undefined;
      return [{ path: real, reach: 'read', isFolder: type === 'directory', isExposed: true, target }];
    });
    if (kept.length + others.length < limits.sandboxMounts)
      all = [...kept, { path: folder, reach: 'way', isFolder: true }, ...others];
  }
  return all;
}

const testData = /^.*?\/(testdata|test[-_]?fixtures|fixtures|tests?|examples?)(?=\/)/;

/** For the secrets in the folders that are shown beside the roots. A package cache holds very many, as test data. */
export function masksOutside(secrets: readonly Boundary[], tops: readonly string[]): Mount[] {
  if (secrets.length <= limits.shownMasks) return [...secrets];
  const masks = new Map<string, Mount>();
  for (const secret of secrets) {
    const top = tops.find((each) => isWithin(secret.path, each))!;
    const folder = testData.exec(secret.path.slice(top.length))?.[0];
    const mask: Mount = folder ? { path: top + folder, reach: 'hidden', isFolder: true } : secret;
    masks.set(mask.path, mask);
  }
  if (masks.size <= limits.shownMasks) return [...masks.values()];
  throw new ScopeError(
    'limit_exceeded',
    `Nothing ran: the folders of --exec-read hold over ${limits.shownMasks} secrets to hide. The user can name smaller folders, or lift the protection there with --unprotect GLOB.`,
  );
}

function causeOf({ path: real, reach, around, refusal, bytes }: Boundary, policy: Policy): string {
  if (bytes) return 'names that are not UTF-8. The user can rename them, or deny their folder';
  const isGrant = reach === 'write' || (reach === 'read' && around === 'way');
  const grant = isGrant ? policy.grantOf(reach, real) : undefined;
  if (grant) return `the grant "${grant.text}". The user can grant whole folders instead`;
  if (refusal?.kind === 'deny') return `the deny rule "${refusal.text}". The user can deny whole folders instead`;
  if (refusal?.kind === 'unreadable' || refusal?.kind === 'unwritable')
    return `built-in protection (${refusal.text}). The user can lift that for a folder with --unprotect GLOB`;
  return `${refusal && 'text' in refusal ? `each that is ${refusal.text}` : 'single entries'}. The user can deny a folder that holds many`;
}

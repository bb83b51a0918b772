import path from 'node:path';
import { ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import type { Policy } from '../../policy/policy.ts';
import type { Mount } from '../../system/sandbox/sandbox.ts';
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

function causeOf({ path: real, reach, around, refusal }: Boundary, policy: Policy): string {
  const isGrant = reach === 'write' || (reach === 'read' && around === 'way');
  const grant = isGrant ? policy.grantOf(reach, real) : undefined;
  if (grant) return `the grant "${grant.text}". The user can grant whole folders instead`;
  if (refusal?.kind === 'deny') return `the deny rule "${refusal.text}". The user can deny whole folders instead`;
  if (refusal?.kind === 'unreadable' || refusal?.kind === 'unwritable')
    return `built-in protection (${refusal.text}). The user can lift that for a folder with --unprotect GLOB`;
  return `${refusal && 'text' in refusal ? `each that is ${refusal.text}` : 'single entries'}. The user can deny a folder that holds many`;
}

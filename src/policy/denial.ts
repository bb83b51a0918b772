import { permissionDenied, type ScopeError } from '../base/errors.ts';
import { withSlashes } from '../base/paths.ts';
import { riskOf, type Policy, type Refusal } from './policy.ts';
import type { Right } from './rule.ts';

/** Why a right is missing, and the flag or grant that would give it. */
export function describeRefusal(refusal: Refusal, policy: Policy): string {
  const { fromFile } = policy.parts;
  switch (refusal.kind) {
    case 'outside': {
      const roots = policy.roots.map((root) => withSlashes(root.path)).join(', ');
      const fix = fromFile
        ? 'add its folder to "roots" in the permissions file'
        : 'add its folder to the launch command, as DIR or --read DIR';
      return `it is outside the roots (${roots}). The user can ${fix}.`;
    }
    case 'ungranted': {
      const patterns = policy.parts.granted[refusal.right].slice(0, 8).map(withSlashes).join(', ') || 'nothing';
      const fix = fromFile
        ? `add it to this client's "${refusal.right}" in the permissions file`
        : 'name its folder as a DIR in the launch command';
      return `no ${refusal.right} grant covers it (granted: ${patterns}). The user can ${fix}.`;
    }
    case 'deny':
      return `the deny rule "${refusal.text}" covers it. Only the user can remove that rule.`;
    case 'unreadable':
    case 'unwritable':
      return `built-in protection covers it (${refusal.text}), since it ${riskOf(refusal)}. The user can lift that with ${howToUnprotect(policy, refusal.lift ?? refusal.text)}.`;
    case 'read-only':
      return `the server runs with ${refusal.text}. The user can drop that flag.`;
    case 'closed':
      return `it is part of ${refusal.text}, which no grant opens.${refusal.text.includes('git') ? ' Use the git tools.' : ' Work elsewhere.'}`;
    default:
      return `it is ${refusal.text}, which no grant makes writable. Ask the user to change it.`;
  }
}

/** The setting that lifts protection from a name, or from a pattern. */
export function howToUnprotect({ parts }: Policy, name: string): string {
  return parts.fromFile
    ? `"unprotect": [${JSON.stringify(name)}] in the permissions file`
    : `--unprotect '${name.replaceAll("'", '?')}'`;
}

/** Built from names alone, so it reads the same whether or not the path exists. */
export function denial(right: Right, shownPath: string, refusal: Refusal, policy: Policy): ScopeError {
  return permissionDenied(`No ${right} access to ${shownPath}: ${describeRefusal(refusal, policy)}`, {
    right,
    path: shownPath,
    reason: refusal.kind,
  });
}

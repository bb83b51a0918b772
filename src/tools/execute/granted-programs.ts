import type { Policy } from '../../policy/policy.ts';
import { isProgram } from '../../system/environment.ts';

/** The paths that `execute` names exactly, and that are programs now. */
export function grantedPrograms(policy: Policy): string[] {
  return [...new Set(policy.parts.namedExactly)].filter(isProgram);
}

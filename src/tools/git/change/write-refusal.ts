import type { Refusal } from '../../../policy/policy.ts';
import type { Scope } from '../scope.ts';
import type { Target } from './plan.ts';

export function ownRefusal(scope: Scope, { path, newMode }: Target): Refusal | undefined {
  const type = newMode === '120000' ? 'symlink' : newMode === '160000' ? 'directory' : 'file';
  return scope.policy.refusal('write', scope.absolute(path), type);
}

export function writeRefusal(scope: Scope, target: Target): Refusal | undefined {
  const [refusal, unreadable] = [ownRefusal(scope, target), scope.refusal(target.path)];
  // Only the scope knows of another work tree's rules, and of the versions that git holds.
  const isFirmer = unreadable && (unreadable.kind !== 'unreadable' || !refusal || refusal.kind === 'unwritable');
  return isFirmer ? unreadable : refusal;
}

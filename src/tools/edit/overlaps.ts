import { invalidRequest } from '../../base/errors.ts';
import { NestedPaths } from '../../base/nested-paths.ts';
import type { CheckedPath } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';

/** What a batch does to the paths would depend on its order, if one were another or lay in it. */
export function refuseOverlaps(guard: Guard, targets: readonly CheckedPath[], role: string, advice: string): void {
  const seen = new NestedPaths();
  for (const { real, path } of targets.length > 1 ? targets : []) {
    const other = seen.overlapping(real);
    seen.add(real);
    if (other === undefined) continue;
    const [ours, theirs] = [guard.show(path), guard.show(targets.find((each) => each.real === other)!.path)];
    const [inner, outer] = real.length > other.length ? [ours, theirs] : [theirs, ours];
    const fault = other === real ? `${ours} is named twice ${role}` : `${inner} lies inside ${outer}, and both are named ${role}`;
    throw invalidRequest(`${fault}, so nothing was changed. ${advice}`);
  }
}

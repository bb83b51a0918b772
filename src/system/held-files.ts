// Virus scanners and indexers on Windows hold a file for a moment, and a rename then fails.
import { systemCode } from '../base/errors.ts';
import { platform } from './platform.ts';

/** In milliseconds, before each further try. */
export const pausesWhileHeld: readonly number[] = platform.isWindows ? [10, 20, 50, 100, 200, 400] : [];

/** False if the action failed as it does on a file that is held. */
export function triedUnlessHeld(action: () => void): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (['EPERM', 'EACCES', 'EBUSY'].includes(systemCode(error) ?? '')) return false;
    throw error;
  }
}

import { ScopeError, systemCode } from '../base/errors.ts';

/** Only the rename itself can tell whether two paths share a mount. */
export async function orAcrossDevices<Result>(move: (byCopy: boolean) => Promise<Result>): Promise<Result> {
  try {
    return await move(false);
  } catch (error) {
    if ((error instanceof ScopeError ? error.details.errno : systemCode(error)) !== 'EXDEV') throw error;
    return move(true);
  }
}

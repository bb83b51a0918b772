import path from 'node:path';
import { isProgram } from '../system/environment.ts';
import { namesInFolder } from '../system/files.ts';
import { withScratchFolder, writeScript } from '../system/git-files.ts';
import { platform } from '../system/platform.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { Git, RunOptions } from './git.ts';

/** Asks on descriptor 3, and then becomes the real hook, in the environment that git would have given that. */
const standIn = `#!/bin/sh
echo >&3 && read -r answer <&3 && [ "$answer" = yes ] || exit 1
hook="$SCOPEFS_HOOKS/\${0##*/}"
GIT_CONFIG_PARAMETERS="\${GIT_CONFIG_PARAMETERS%%"$SCOPEFS_GATE"*}\${GIT_CONFIG_PARAMETERS#*"$SCOPEFS_GATE"}"
unset SCOPEFS_HOOKS SCOPEFS_GATE
[ ! -x "$hook" ] || exec "$hook" "$@" 3>&-
`;

/**
 * Lends the options under which git waits for `mayRun` before each hook. Git is pointed at a folder of stand-ins, one
 * for each hook that there is now, so a hook that a checkout adds is not run either. Lends nothing where that cannot
 * be done.
 */
export function withHookGate<Result>(
  git: Git,
  mayRun: () => Promise<boolean>,
  use: (options?: RunOptions) => Promise<Result>,
): Promise<Result> {
  // Git for Windows passes no descriptor on to a hook.
  if (platform.isWindows) return use();
  const { folder: hooks } = git.hooks();
  const names = namesInFolder(hooks).filter((name) => /^[a-z\d-]+$/.test(name) && isProgram(path.join(hooks, name)));
  const inFirstOf = ([parent, ...others]: string[]): Promise<Result> =>
    withScratchFolder((folder) => {
      for (const name of names) writeScript(path.join(folder, name), standIn);
      // On a disk that runs no programs, git would skip the hooks.
      if (names.every((name) => isProgram(path.join(folder, name))))
        return use({ hookGate: folder, answer: async () => ((await mayRun()) ? 'yes' : 'no') });
      return others.length > 0 ? inFirstOf(others) : use();
    }, parent);
  // No client can write in either of these, as it may in the temporary folder.
  return inFirstOf([ensureStateFolder(git.host.runtime.stateFolder, 'hook-gates'), git.repository.gitDirectory]);
}

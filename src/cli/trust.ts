import { homedir } from 'node:os';
import { invalidRequest } from '../base/errors.ts';
import { resolveTyped } from '../base/paths.ts';
import { loadAccess } from '../engine/access.ts';
import { Git } from '../repo/git.ts';
import { hookFingerprint, wouldRun } from '../repo/hooks.ts';
import { bareRepositoryAt, findRepository } from '../repo/repository.ts';
import { gitEnvironment } from '../repo/start-git.ts';
import { rememberTrust } from '../repo/trust.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

export async function run(line: CommandLine): Promise<number> {
  const [typed, extra] = line.positionals;
  if (!typed || extra !== undefined) throw usageError('trust takes one repository, as in: scopefs trust .');
  const folder = realPath(resolveTyped(typed, process.cwd(), homedir()));
  const repository = lstatOrNone(folder) && (bareRepositoryAt(folder) ?? findRepository(folder));
  if (!repository) throw invalidRequest(`${folder} is not in a git repository. Name a folder that is.`);

  // With no flags to say who the client is, it is the one that serves just this folder.
  const launch = line.launch(line.has('permissions') || line.has('root') ? [] : [folder]);
  const engine = createEngine();
  const { identity, policy, file, clientName } = await loadAccess(launch, engine.stateFolder);
  const git = await Git.open(repository, gitEnvironment(engine, launch, policy));
  const running = await wouldRun(git);
  if (running.length === 0) {
    print(`${repository.top} has no hooks or programs of its own, so there is nothing to trust.`);
    return 0;
  }
  rememberTrust(identity, git, await hookFingerprint(git));
  const client = file
    ? `the client "${clientName}"`
    : `a server on ${policy.roots.map((root) => root.path).join(', ')}`;
  print(
    [
      `For ${client}, git may now run these in ${repository.top}, until their content changes:`,
      ...running.map((each) => `  ${each}`),
      'They have your full rights, and may run files that the assistant can edit.',
    ].join('\n'),
  );
  return 0;
}

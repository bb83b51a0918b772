import { homedir } from 'node:os';
import { invalidRequest, unlessFailing } from '../base/errors.ts';
import { isWithin, resolveTyped } from '../base/paths.ts';
import { loadAccess } from '../engine/access.ts';
import type { Engine } from '../engine/engine.ts';
import { launchOf } from '../engine/launch.ts';
import { Git } from '../repo/git.ts';
import { hookFingerprint, wouldRun } from '../repo/hooks.ts';
import { bareRepositoryAt, findRepository, type Repository } from '../repo/repository.ts';
import { gitEnvironment } from '../repo/start-git.ts';
import { everyLocalServer, listTrust, rememberTrust, trustFile, type TrustRecord } from '../repo/trust.ts';
import { remove } from '../system/files.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

export async function run(line: CommandLine): Promise<number> {
  const named = [...line.positionals, ...line.all('revoke')];
  if (named.length !== (line.has('list') ? 0 : 1))
    throw usageError('trust takes one of REPO, --list and --revoke REPO.');
  const engine = createEngine();
  if (line.has('list')) await list(engine);
  else
    await (line.has('revoke') ? revoke : trust)(
      engine,
      line,
      realPath(resolveTyped(named[0]!, process.cwd(), homedir())),
    );
  return 0;
}

function repositoryAt(folder: string): Repository | undefined {
  return lstatOrNone(folder) && (bareRepositoryAt(folder) ?? findRepository(folder));
}

const namesClient = (line: CommandLine): boolean =>
  ['permissions', 'client', 'root', 'read'].some((flag) => line.has(flag));

function forWhom(identity: string | undefined): string {
  if (identity === undefined) return 'one client, whose name was not recorded';
  if (identity === everyLocalServer) return 'every server that is launched without a permissions file';
  const { roots, file, client } = JSON.parse(identity) as { roots?: string[]; file?: string; client?: string };
  return roots ? `the server on ${roots.join(', ')}` : `the client "${client}" of ${file}`;
}

async function trust(engine: Engine, line: CommandLine, folder: string): Promise<void> {
  const repository = repositoryAt(folder);
  if (!repository) throw invalidRequest(`${folder} is not in a git repository. Name a folder that is.`);
  const launch = line.launch(line.has('permissions') || line.has('root') ? [] : [repository.top]);
  const access = await loadAccess(launch, engine.stateFolder);
  if (!access.policy.roots.some(({ path }) => isWithin(repository.top, path) || isWithin(path, repository.top))) {
    throw invalidRequest(
      `${repository.top} is outside the roots of ${forWhom(access.identity)}, so trust would have no effect. Give the flags of the server that uses it.`,
    );
  }
  const git = await Git.open(repository, gitEnvironment(engine, launch, access.policy));
  const running = await wouldRun(git);
  if (running.length === 0)
    return print(`${repository.top} has no hooks or programs of its own, so there is nothing to trust.`);

  const identity = namesClient(line) ? access.identity : everyLocalServer;
  rememberTrust(identity, git, await hookFingerprint(git));
  print(
    [
      `For ${forWhom(identity)}, git may now run these in ${repository.top}, until their content changes:`,
      ...running.map((each) => `  ${each}`),
      'They have your full rights, and may run files that the assistant can edit.',
      ...(namesClient(line) ? [] : ['For a client of a permissions file, add --permissions FILE --client ID.']),
    ].join('\n'),
  );
}

async function list(engine: Engine): Promise<void> {
  const records = listTrust(engine.stateFolder);
  for (const repository of [...new Set(records.map((record) => record.repository))].toSorted()) {
    print(repository);
    for (const record of records.filter((each) => each.repository === repository))
      print(`  for ${forWhom(record.identity)}${await lapseOf(engine, record)}`);
  }
  print(records.length === 0 ? 'No repository is trusted.' : 'Take one back with: scopefs trust --revoke REPO');
}

/** Says so, if a record has no effect now. */
async function lapseOf(engine: Engine, { repository: top, roots, fingerprint }: TrustRecord): Promise<string> {
  const repository = unlessFailing(() => repositoryAt(top));
  if (repository?.top !== top) return ' (the repository is gone)';
  if (!roots) return '';
  const now = await Git.open(repository, { runtime: engine, environment: launchOf({}).environment, roots })
    .then(hookFingerprint)
    .catch(() => undefined);
  return now === undefined || now === fingerprint ? '' : ' (lapsed: the hooks have changed since)';
}

async function revoke(engine: Engine, line: CommandLine, folder: string): Promise<void> {
  const all = listTrust(engine.stateFolder);
  // A repository that is gone may lie in another, whose trust is not meant.
  const isKnown = all.some(({ repository }) => repository === folder);
  const top = (isKnown ? undefined : repositoryAt(folder)?.top) ?? folder;
  const records = all.filter(({ repository }) => repository === top);
  if (records.length === 0) throw invalidRequest(`${top} is not trusted. To see what is: scopefs trust --list`);

  const identity = namesClient(line) ? (await loadAccess(line.launch(), engine.stateFolder)).identity : undefined;
  for (const { file, identity: holder } of records) {
    const isMeant = identity === undefined || file === trustFile(engine.stateFolder, identity, top);
    if (isMeant) remove(file);
    print(`${top} is ${isMeant ? 'no longer' : 'still'} trusted for ${forWhom(holder)}.`);
  }
}

import { ScopeError, unlessFailing } from '../../base/errors.ts';
import { didYouMean } from '../../base/text.ts';
import { loadAccess } from '../../engine/access.ts';
import { builtFile } from '../../system/installation.ts';
import { chosenStateFolder } from '../../system/state-folder.ts';
import { usageError, type CommandLine } from '../flags.ts';
import { print, warn } from '../print.ts';
import {
  commandText,
  dependsOnHost,
  dirsOf,
  launchOfEntry,
  leftOut,
  looksLikeVariable,
  parseLaunch,
  portableArguments,
  withFlags,
} from './entry.ts';
import { UneditableConfig, type ServerEntry } from './formats.ts';
import { HostFile } from './host-file.ts';
import { hosts, type Host } from './hosts.ts';
import { lastingPath } from './lasting-path.ts';

export async function run(line: CommandLine): Promise<number> {
  const name = line.positionals.shift() ?? '';
  const host = hosts.get(name);
  if (!host) throw usageError(`setup takes one of ${[...hosts.keys()].join(', ')}.${didYouMean(name, hosts.keys())}`);
  if (/[\\/]_npx[\\/]/.test(builtFile('scopefs.cjs')))
    warn("This copy of scopefs is in npx's cache, which npm may empty. Install it with npm install --global first.");

  if (!line.has('write')) {
    const old = unlessFailing(() => new HostFile(host))?.servers.get('scopefs');
    const entry = await entryFor(host, line, old);
    warn(`${old ? 'Merge this into the entry in' : 'Add this to'} ${host.file()}, or run again with --write.`);
    print(host.format.write('', entry));
    return 0;
  }
  try {
    await install(host, line);
    return 0;
  } catch (error) {
    if (!(error instanceof UneditableConfig)) throw error;
    throw new ScopeError(
      'conflict',
      `${host.file()} was left as it is, since ${error.message}. Run without --write, and add the entry yourself.`,
    );
  }
}

async function entryFor(host: Host, line: CommandLine, old: ServerEntry | undefined): Promise<ServerEntry> {
  const given = portableArguments(line);
  const hasScope = dirsOf(line).length > 0 || line.has('permissions');
  // Run again after an upgrade, or to add a flag, it must not start to serve whichever folder the shell is in.
  const kept = hasScope ? undefined : old && launchOfEntry(old);
  const typed = [lastingPath(builtFile('scopefs.cjs')), ...(hasScope || kept ? [] : [process.cwd()]), ...given];
  const expanded = typed.find(looksLikeVariable);
  if (expanded)
    throw usageError(
      `A host may take the $ in ${expanded} for a variable. Use a permissions file, or a link with another name.`,
    );
  const args = kept ? withFlags(kept, given) : typed.slice(1);
  const launch = kept ? parseLaunch(args) : line;
  const granted = kept && dependsOnHost(launch) ? launch.all('env') : await tryLaunch(launch);
  return { command: lastingPath(process.execPath), args: [typed[0]!, ...args], ...host.passVariables(granted, old) };
}

/** A launch that would fail inside the host, where the error is hard to find, fails here. Gives the variables that it grants. */
async function tryLaunch(line: CommandLine): Promise<string[]> {
  const { warnings, programs } = await loadAccess(line.launch(line.positionals), chosenStateFolder());
  warnings.forEach(warn);
  return programs.given.flatMap((grant) => /^env (.+)/.exec(grant)?.[1] ?? []);
}

async function install(host: Host, line: CommandLine): Promise<void> {
  const file = new HostFile(host);
  const old = file.servers.get('scopefs');
  const entry = await entryFor(host, line, old);
  const text = commandText([entry.command, ...entry.args]);
  if (file.has(entry)) return print(`${file.path} has this entry already:\n  ${text}`);

  const variables = [
    ...Object.keys(entry.env ?? {}),
    ...(entry.env_vars ?? []).filter((name) => !old?.env_vars?.includes(name)),
  ];
  if (old) print(`Before: ${commandText([old.command, ...old.args])}`);
  print(`${old ? 'After: ' : 'Entry:'} ${text}`);
  if (variables.length > 0) print(`Variables added: ${variables.join(', ')}`);
  const dropped = old ? leftOut(old, entry.args) : [];
  if (dropped.length > 0 && !line.has('yes')) {
    throw new ScopeError(
      'confirmation_required',
      `${file.path} was left as it is, since the new entry leaves out: ${commandText(dropped)}\n` +
        'Add to the command what you want to keep. To replace the entry as shown, add --yes.',
    );
  }
  const backup = file.save(entry);
  if (backup) print(`The old file is kept as ${backup}`);
  print(`scopefs is in ${file.path}. Restart ${host.title}.`);
}

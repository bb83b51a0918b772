import path from 'node:path';
import { toScopeError } from '../../base/errors.ts';
import { loadAccess } from '../../engine/access.ts';
import { findOnPath, isProgram, type Environment } from '../../system/environment.ts';
import { exists } from '../../system/files.ts';
import { builtFile, version } from '../../system/installation.ts';
import { realPath } from '../../system/real-path.ts';
import { chosenStateFolder } from '../../system/state-folder.ts';
import { argumentsOf, commandText, dependsOnHost, looksLikeVariable, parseLaunch } from '../setup/entry.ts';
import { UneditableConfig, type ServerEntry } from '../setup/formats.ts';
import { HostFile } from '../setup/host-file.ts';
import type { Host } from '../setup/hosts.ts';
import { lastingPath } from '../setup/lasting-path.ts';
import { firstLineOf, ok, problem, warning, type Finding, type Verdict } from './finding.ts';

/** One finding for each entry of a host that starts scopefs, or one that says why there is none. */
export async function checkHost(id: string, host: Host, environment: Environment): Promise<Finding[]> {
  const check = host.title;
  let file: HostFile;
  try {
    file = new HostFile(host);
  } catch (error) {
    const cause = error instanceof UneditableConfig ? `${error.message}.` : toScopeError(error).message;
    return [{ check, ...problem(`${host.file()} cannot be read: ${cause}`, 'Correct that file.') }];
  }
  const entries = [...file.servers].filter(
    ([name, entry]) => name === 'scopefs' || starterOf(entry).join().includes('scopefs'),
  );
  if (entries.length === 0)
    return [{ check, status: 'skipped', detail: `not set up. To do so: scopefs setup ${id} DIR --write` }];

  const findings: Finding[] = [];
  for (const [name, entry] of entries) {
    const edit = `Correct the entry "${name}" in ${file.path}.`;
    const cures = { edit, renew: name === 'scopefs' ? `Run: scopefs setup ${id} --write` : edit };
    findings.push({ check, ...(await checkEntry(entry, environment, cures)) });
  }
  return findings;
}

/** The words of an entry that come before scopefs's own arguments. */
function starterOf(entry: ServerEntry): string[] {
  const own = argumentsOf(entry);
  return own ? [entry.command, ...entry.args.slice(0, entry.args.length - own.length)] : [];
}

async function checkEntry(
  entry: ServerEntry,
  environment: Environment,
  { edit, renew }: { edit: string; renew: string },
): Promise<Verdict> {
  const { command } = entry;
  const args = argumentsOf(entry);
  if (!args || looksLikeVariable(command))
    return { status: 'skipped', detail: `started by ${command}, which cannot be checked` };
  const program = path.isAbsolute(command) ? command : findOnPath(command, environment);
  if (program === undefined || !isProgram(program)) return problem(`Its command ${command} is not there.`, renew);

  const files = starterOf(entry)
    .slice(1)
    .filter((word) => path.isAbsolute(word));
  const missing = files.find((file) => !exists(file));
  if (missing) return problem(`${missing} is not there.`, renew);
  const script = files.find((file) => file.endsWith('scopefs.cjs'));
  let found: string | undefined;
  try {
    found = script && (await firstLineOf(program, [script, '--version'], environment));
  } catch (error) {
    return problem(`It does not start: ${toScopeError(error).message}`, renew);
  }
  try {
    const line = parseLaunch(args);
    const access = dependsOnHost(line)
      ? undefined
      : await loadAccess(line.launch(line.positionals), chosenStateFolder());
    if (access?.warnings[0]) return warning(access.warnings[0], edit);
  } catch (error) {
    return problem(`Its launch fails: ${toScopeError(error).message}`, edit);
  }

  if (script && realPath(script) !== realPath(builtFile('scopefs.cjs')))
    return warning(`It starts scopefs ${found} at ${script}, and this is ${version} at ${builtFile('')}.`, renew);
  if (lastingPath(program) !== program) return warning(`The next upgrade of Node deletes ${program}.`, renew);
  const stateFolder = entry.env?.SCOPEFS_STATE_DIR;
  if (
    typeof stateFolder === 'string' &&
    path.isAbsolute(stateFolder) &&
    realPath(stateFolder) !== realPath(chosenStateFolder())
  ) {
    return warning(
      `Its state folder is ${stateFolder}, so history, undo and approve in this shell do not see it.`,
      'Set SCOPEFS_STATE_DIR to that folder in your shell too.',
    );
  }
  return ok(commandText(['scopefs', ...args]));
}

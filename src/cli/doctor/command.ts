import { toScopeError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { chooseEnvironment } from '../../system/environment.ts';
import { createEngine } from '../engine.ts';
import { usageError, type CommandLine } from '../flags.ts';
import { print } from '../print.ts';
import { hosts } from '../setup/hosts.ts';
import { problem, type Finding } from './finding.ts';
import { checkHost } from './hosts.ts';
import { machineChecks } from './machine.ts';

export async function run(line: CommandLine): Promise<number> {
  if (line.positionals.length > 0) throw usageError('doctor takes no arguments.');
  const host: GitEnvironment = { runtime: createEngine(true), environment: chooseEnvironment(process.env), roots: [] };
  // Before the daemon is asked, which changes the working directory.
  const ofHosts = await Promise.all([...hosts].map(([id, each]) => checkHost(id, each, host.environment)));
  const findings: Finding[] = [];
  for (const [check, verdictOf] of Object.entries(machineChecks)) {
    try {
      findings.push({ check, ...(await verdictOf(host)) });
    } catch (error) {
      findings.push({ check, ...problem('It could not be checked.', toScopeError(error).message) });
    }
  }
  findings.push(...ofHosts.flat());

  const count = (wanted: Finding['status']): number => findings.filter(({ status }) => status === wanted).length;
  const summary = `${plural(count('problem'), 'problem')}, ${plural(count('warning'), 'warning')}.`;
  print(line.has('json') ? JSON.stringify(findings) : [...findings.map(describe), '', summary].join('\n'));
  return count('problem') > 0 ? 1 : 0;
}

function describe({ check, status, detail, cure }: Finding): string {
  const head = `${status === 'skipped' ? '-' : status}`.padEnd(9) + check.padEnd(16);
  return head + detail + (cure ? `\n${' '.repeat(head.length)}Cure: ${cure}` : '');
}

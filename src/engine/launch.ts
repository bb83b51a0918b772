import { invalidRequest } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { didYouMean } from '../base/text.ts';
import type { Launch } from '../policy/launch.ts';
import { capabilities } from '../policy/rule.ts';
import { chooseEnvironment, namedVariables } from '../system/environment.ts';
import type { OpenOptions } from './api.ts';

const noFlags = {
  roots: [],
  read: [],
  deny: [],
  unprotect: [],
  exec: [],
  execRead: [],
  env: [],
  allow: [],
  readOnly: false,
  poll: false,
  askInBrowser: false,
};
const others = ['permissions', 'client', 'maxReplyBytes'];

export type LaunchFlags = Omit<OpenOptions, 'stateFolder' | 'confirm' | 'warn'> & { askInBrowser?: boolean };

/** A launch in this process's folder and environment. A misspelt or mistyped option could widen it, so each is checked. */
export function launchOf(flags: LaunchFlags): Launch {
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  const known = [...Object.keys(noFlags), ...others];
  for (const [name, value] of given) {
    if (!known.includes(name)) throw invalidRequest(`There is no option "${name}".${didYouMean(name, known)}`);
    if (Array.isArray(noFlags[name as 'deny']) && !Array.isArray(value))
      throw invalidRequest(`"${name}" takes a list.`);
  }
  const unknown = flags.allow?.find((name) => !capabilities.includes(name));
  if (unknown !== undefined) throw invalidRequest(`--allow takes one of ${capabilities.join(', ')}, not "${unknown}".`);
  if (flags.maxReplyBytes! < limits.smallestReplyBytes)
    throw invalidRequest(`maxReplyBytes is at least ${limits.smallestReplyBytes}.`);
  const machine = { cwd: process.cwd(), environment: chooseEnvironment(process.env), umask: process.umask() };
  // A permissions file can name any variable at any time, and a daemon has only what the launch brings.
  const variables = namedVariables(process.env, flags.permissions ? Object.keys(process.env) : (flags.env ?? []));
  return { ...noFlags, ...Object.fromEntries(given), ...machine, variables, structured: false, failFast: false };
}

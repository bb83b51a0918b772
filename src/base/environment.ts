import { accessSync, constants, statSync } from 'node:fs';
import path from 'node:path';
import { isWindows } from './paths.ts';

export type Environment = Readonly<Record<string, string>>;

/** Hosts put their own tokens in the server's environment, so children get only what is named here. */
const passedOn = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+)$/,
  /^(PATHEXT|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|TEMP|TMP|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA)$/,
];

export function chooseEnvironment(all: NodeJS.ProcessEnv): Environment {
  const chosen: Record<string, string> = {};
  for (const [name, value] of Object.entries(all)) {
    const upper = name.toUpperCase();
    if (value !== undefined && passedOn.some((names) => names.test(upper))) chosen[isWindows ? upper : name] = value;
  }
  return chosen;
}

/** Finds a program as a shell would, but never through a relative entry of PATH, which a root could supply. */
export function findOnPath(name: string, environment: Environment): string | undefined {
  const endings = isWindows ? ['', '.exe', '.com'] : [''];
  return (environment.PATH ?? '')
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .flatMap((folder) => endings.map((ending) => path.join(folder, name + ending)))
    .find(isProgram);
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

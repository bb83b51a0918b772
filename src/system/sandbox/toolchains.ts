import path from 'node:path';
import { unlessFailing } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { direntsAt } from '../descriptor.ts';
import { isProgram, type Environment } from '../environment.ts';
import { exists } from '../files.ts';
import { existingRealPath } from '../real-path.ts';

/** Of Linux, then of macOS. Those that are missing are left out. */
export const systemFolders: readonly string[] = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /nix/store
  /sys/devices/system/cpu /System/Library /System/Volumes/Preboot/Cryptexes /Library/Apple
  /Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app /private/var/select
  /private/var/db/timezone /private/var/db/dyld`.split(/\s+/);

/** One of these beside `bin` or `shims` makes the folder above an install prefix. */
const prefixSigns = ['lib', 'libexec', 'pkg/tool', 'versions', 'installs', 'tools/image'];

/** Version managers whose toolchains are not beside their programs: the variable, and the default in the home folder. */
export const managers: Readonly<Record<string, string>> = {
  RUSTUP_HOME: '.rustup',
  PYENV_ROOT: '.pyenv',
  RBENV_ROOT: '.rbenv',
  NODENV_ROOT: '.nodenv',
  UV_PYTHON_INSTALL_DIR: '.local/share/uv/python',
};

/** The paths that the programs on `PATH`, and some more programs, need in order to run. They may overlap. */
export function toolchainPaths(
  folders: readonly string[],
  programs: readonly string[],
  environment: Environment,
  /** What is never shown whole for the sake of a program in it: the home folder, the roots, the state folder. */
  isPersonal: (real: string) => boolean,
): string[] {
  const found = new Set<string>();
  const addPrefixOf = (bin: string): void => {
    const prefix = path.dirname(bin);
    if (!/^(s?bin|shims)$/.test(path.basename(bin))) return;
    if (isPersonal(existingRealPath(prefix) ?? prefix)) {
      // `pip install --user`, and npm with this prefix.
      if (path.basename(prefix) === '.local') found.add(path.join(prefix, 'lib'));
    } else if (prefixSigns.some((sign) => exists(path.join(prefix, sign)))) found.add(prefix);
  };
  const addProgram = (file: string): void => {
    const real = existingRealPath(file);
    if (real === undefined) return;
    found.add(real);
    addPrefixOf(path.dirname(real));
    const packages = /^.*?\/lib\/node_modules(?=\/)/.exec(real)?.[0];
    if (packages) found.add(packages);
  };

  for (const folder of folders) {
    const real = existingRealPath(folder);
    const isSystem = systemFolders.some((system) => isWithin(real ?? folder, system));
    if (real === undefined || isPersonal(real) || (isSystem && real === folder && real !== '/usr/local/bin')) continue;
    found.add(folder);
    addPrefixOf(folder);
    addPrefixOf(real);
    for (const entry of unlessFailing(() => direntsAt(real)) ?? []) {
      const file = path.join(real, entry.name);
      if (entry.isSymbolicLink() && isProgram(file)) addProgram(file);
    }
  }
  for (const program of programs) {
    found.add(program);
    addPrefixOf(path.dirname(program));
    addProgram(program);
  }
  for (const [variable, inHome] of Object.entries(managers))
    found.add(environment[variable] ?? path.join(environment.HOME ?? '/', inHome));
  for (const [name, value] of Object.entries(environment))
    if (/^(JAVA_HOME|GOROOT|DOTNET_ROOT|\w*SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS))$/.test(name)) found.add(value);
  return [...found].filter((each) => path.isAbsolute(each) && !isPersonal(existingRealPath(each) ?? '/'));
}

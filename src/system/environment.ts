import { accessSync, constants, statSync } from 'node:fs';
import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { SECOND } from '../base/limits.ts';
import { childProcess } from './child-process.ts';
import { platform } from './platform.ts';

export type Environment = Readonly<Record<string, string>>;

/** Hosts put their own tokens in the server's environment, so children get only what is named here. */
const passedOn = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+)$/,
  /^(PATHEXT|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|TEMP|TMP|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA)$/,
  /^(USERNAME|PROGRAMDATA|PROGRAMFILES|PROGRAMFILES\(X86\)|DEVELOPER_DIR|SDKROOT)$/,
  // Signing, ssh, and the keyrings that credential helpers use.
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|GNUPGHOME|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS)$/,
  // Proxies and certificates.
  /^((HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|(CURL|REQUESTS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|NIX_SSL_CERT_FILE)$/,
  // The user's own git set-up, but nothing that points git at a repository.
  /^(EMAIL|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/,
  /^GIT_(EXEC_PATH|SSH|SSH_COMMAND|SSH_VARIANT|SSL_CAINFO|SSL_CAPATH)$/,
  // Where version managers and toolchains keep their files.
  /^(NVM|FNM|VOLTA|PNPM|ASDF|MISE|PYENV|RBENV|NODENV|SDKMAN|CARGO|RUSTUP|JAVA|GEM|DOTNET|ANDROID)_(DATA_)?(HOME|ROOT|DIR)$/,
  /^(GOPATH|GOROOT|GOBIN|GOCACHE|GOMODCACHE|GEM_PATH|VIRTUAL_ENV|CONDA_PREFIX|(PY|RB|NOD)ENV_VERSION|RUSTUP_TOOLCHAIN)$/,
];

export function chooseEnvironment(all: NodeJS.ProcessEnv): Environment {
  const chosen: Record<string, string> = {};
  for (const [name, value] of Object.entries(all)) {
    const upper = name.toUpperCase();
    if (value !== undefined && passedOn.some((names) => names.test(upper)))
      chosen[platform.isWindows ? upper : name] = value;
  }
  return chosen;
}

/** Those of the names that are set. */
export function namedVariables(all: NodeJS.ProcessEnv, names: readonly string[]): Environment {
  const fold = (name: string): string => (platform.isWindows ? name.toUpperCase() : name);
  const wanted = new Set(names.map(fold));
  const set = Object.entries(all).map(([name, value]) => [fold(name), value] as const);
  return Object.fromEntries(set.filter(([name]) => wanted.has(name))) as Environment;
}

/** Finds a program as a shell would, but never through a relative entry of PATH, which a root could supply. */
export function findOnPath(name: string, environment: Environment): string | undefined {
  // On Windows every file passes for executable, such as the shell script `npm`, but only these can be started.
  const startable = name === 'git' ? ['.exe'] : ['.exe', '.com', '.cmd', '.bat'];
  const endings = platform.isWindows && withoutProgramEnding(name) === name ? startable : [''];
  return (environment.PATH ?? '')
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .flatMap((folder) => endings.map((ending) => path.join(folder, name + ending)))
    .find((file) => isProgram(file) && !(name === 'git' && opensInstaller(file)));
}

/** The name by which Windows finds a program. */
export function withoutProgramEnding(name: string): string {
  return name.replace(platform.isWindows ? /\.(exe|com|cmd|bat)$/i : /\.exe$/i, '');
}

/** Every Mac has a `/usr/bin/git`. Without the developer tools, all that it does is to open their installer. */
function opensInstaller(git: string): boolean {
  const xcodeSelect = path.join(path.dirname(git), 'xcode-select');
  if (!platform.hasToolStubs || !isProgram(xcodeSelect)) return false;
  const { status, stdout } = childProcess().spawnSync(xcodeSelect, ['--print-path'], {
    encoding: 'utf8',
    timeout: 10 * SECOND,
  });
  return status !== 0 || !isProgram(path.join(stdout.trimEnd(), 'usr', 'bin', 'git'));
}

/** One of Windows' own programs, which no PATH can replace. */
export function systemProgram(name: string): string {
  return path.join(process.env.SYSTEMROOT ?? String.raw`C:\Windows`, 'System32', name);
}

export function isProgram(file: string): boolean {
  // Most folders on PATH lack the file, and an error for each would cost a small git call a tenth of its time.
  const isFile = (): boolean => statSync(file, { throwIfNoEntry: false })?.isFile() === true;
  return unlessFailing(() => isFile() && (accessSync(file, constants.X_OK), true)) ?? false;
}

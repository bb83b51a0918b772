import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { needs, onWindows, platform } from './needs.ts';

export { platform };
export const project = path.resolve(import.meta.dirname, '../..');
export const executable = path.join(project, 'dist/scopefs.cjs');

/** File contents by relative path. A name that ends in `/` is a folder, and `{ link }` a symbolic link. */
export type Tree = Record<string, string | Uint8Array | { link: string }>;

/** A path with `/` between its names, as text has it on every system. */
export const slashed = (native: string) => native.replaceAll(path.sep, '/');

/** An absolute path as it stands in a URI, before any escaping. */
export const inUri = (absolute: string) => slashed(absolute).replace(/^(?!\/)/, '/');

/** The mode that a file has after a `chmod`. Windows keeps only whether it may be written. */
export const modeOf = (octal: string) => (onWindows ? (Number.parseInt(octal, 8) & 0o200 ? '666' : '444') : octal);

/** A scratch root, with a home and a state folder of its own beside it. It is removed when the test ends. */
export class Sandbox {
  readonly base = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'scopefs-')));
  readonly root = path.join(this.base, 'root');
  readonly home = path.join(this.base, 'home');
  readonly state = path.join(this.base, 'state');
  readonly env: Record<string, string> = {
    PATH: process.env.PATH!,
    HOME: this.home,
    USERPROFILE: this.home,
    SCOPEFS_STATE_DIR: this.state,
    // Git for Windows turns line endings there, and Apple's git has a credential helper.
    GIT_CONFIG_NOSYSTEM: '1',
    // The client would pass on the real ones.
    ...(onWindows && {
      APPDATA: path.join(this.home, 'AppData/Roaming'),
      LOCALAPPDATA: path.join(this.home, 'AppData/Local'),
    }),
    ...(platform !== process.platform && { SCOPEFS_PLATFORM: platform }),
  };

  constructor(tree: Tree = {}) {
    // On Windows, a process that is still ending holds its folder.
    onTestFinished(() => fs.promises.rm(this.base, { recursive: true, force: true, maxRetries: onWindows ? 20 : 5 }));
    this.write({
      './': '',
      '../home/.gitconfig':
        '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n',
      ...tree,
    });
    if (platform !== 'win32' || onWindows) return;
    this.write({ '../bin/git.exe': { link: path.join(this.git('--exec-path').trim(), 'git') } });
    this.env.PATH += `:${this.path('../bin')}`;
  }

  /** An absolute path, from one relative to the root. */
  path(relative: string) {
    return path.resolve(this.root, relative);
  }

  /** Skips the test if the system cannot hold the tree. */
  write(tree: Tree) {
    for (const [relative, content] of Object.entries(tree)) {
      const file = this.path(relative);
      if (onWindows && /[<>:"|?*\p{Cc}]|[^./][. ](\/|$)/u.test(slashed(file).slice(2))) needs('any name');
      if (typeof content === 'object' && 'link' in content) needs('symbolic links');
      fs.mkdirSync(relative.endsWith('/') ? file : path.dirname(file), { recursive: true });
      if (typeof content === 'object' && 'link' in content) fs.symlinkSync(content.link, file);
      else if (!relative.endsWith('/')) fs.writeFileSync(file, content);
    }
  }

  read(relative: string) {
    return fs.readFileSync(this.path(relative), 'utf8');
  }

  bytes(relative: string) {
    return fs.readFileSync(this.path(relative));
  }

  exists(relative: string) {
    return fs.lstatSync(this.path(relative), { throwIfNoEntry: false }) !== undefined;
  }

  /** Everything below a folder, with modes and contents, for comparing before and after. */
  snapshot(relative = '.', skippedFolders?: RegExp): Record<string, string> {
    const entries = fs.readdirSync(this.path(relative), { withFileTypes: true }).flatMap((entry) => {
      const name = path.posix.join(relative, entry.name);
      if (entry.isSymbolicLink()) return [[name, `-> ${fs.readlinkSync(this.path(name))}`]];
      if (entry.isSocket() || (entry.isDirectory() && skippedFolders?.test(`${name}/`))) return [];
      const mode = (fs.statSync(this.path(name)).mode & 0o7777).toString(8);
      // Windows gives a folder no mode.
      if (entry.isDirectory())
        return [[`${name}/`, platform === 'win32' ? '' : mode], ...Object.entries(this.snapshot(name, skippedFolders))];
      return [[name, `${mode} ${this.bytes(name).toString('latin1')}`]];
    });
    return Object.fromEntries(entries);
  }

  /** Runs real git in the root. */
  git(...args: string[]) {
    return execFileSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' });
  }

  /** Makes the root a repository, if it is none, and commits all that is in it. */
  commitAll(message = 'Initial commit') {
    if (!this.exists('.git')) this.git('init');
    this.git('add', '--all');
    this.git('commit', '--allow-empty', '-m', message);
    return this;
  }

  /** Writes a permissions file beside the root, from the permissions of each client. Gives its path. */
  permissions(clients: Record<string, object>, top: object = {}) {
    const entries = Object.entries(clients).map(([client_id, permissions]) => ({ client_id, permissions }));
    this.write({
      '../permissions.json': JSON.stringify({ version: 1, roots: [this.root], clients: entries, ...top }, null, 2),
    });
    return this.path('../permissions.json');
  }

  /** Runs the built command in the root, to its end. */
  run(args: string[], input: string | Uint8Array = '') {
    return spawnSync(process.execPath, [executable, ...args], {
      cwd: this.root,
      env: this.env,
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
      // The test's own time limit cannot interrupt a synchronous call.
      timeout: 180_000,
    });
  }
}

import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

export const project = path.resolve(import.meta.dirname, '../..');
/** The system whose logic the server runs. */
export const platform = process.env.TEST_PLATFORM ?? process.platform;
export const executable = path.join(project, 'dist/scopefs.cjs');

/** File contents by relative path. A name that ends in `/` is a folder, and `{ link }` a symbolic link. */
export type Tree = Record<string, string | Uint8Array | { link: string }>;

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
    ...(platform !== process.platform && { SCOPEFS_PLATFORM: platform }),
  };

  constructor(tree: Tree = {}) {
    onTestFinished(() => fs.rmSync(this.base, { recursive: true, force: true, maxRetries: 5 }));
    this.write({
      './': '',
      '../home/.gitconfig': '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
      ...tree,
    });
    if (platform !== 'win32' || process.platform === 'win32') return;
    this.write({ '../bin/git.exe': { link: path.join(this.git('--exec-path').trim(), 'git') } });
    this.env.PATH += `:${this.path('../bin')}`;
  }

  /** An absolute path, from one relative to the root. */
  path(relative: string) {
    return path.resolve(this.root, relative);
  }

  write(tree: Tree) {
    for (const [relative, content] of Object.entries(tree)) {
      const file = this.path(relative);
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
  snapshot(relative = '.'): Record<string, string> {
    const entries = fs.readdirSync(this.path(relative), { withFileTypes: true }).flatMap((entry) => {
      const name = path.posix.join(relative, entry.name);
      if (entry.isSymbolicLink()) return [[name, `-> ${fs.readlinkSync(this.path(name))}`]];
      if (entry.isSocket()) return [];
      const mode = (fs.statSync(this.path(name)).mode & 0o7777).toString(8);
      // Windows gives a folder no mode.
      if (entry.isDirectory())
        return [[`${name}/`, platform === 'win32' ? '' : mode], ...Object.entries(this.snapshot(name))];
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
    });
  }
}

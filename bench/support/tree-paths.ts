import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { RpcClient } from './rpc-process.ts';
import { scratchFolder } from './servers.ts';

/** The absolute paths of all that a glob finds, but for folders. The server must run with `--structured`. */
export async function listedPaths(server: RpcClient, glob: string) {
  const paths: string[] = [];
  for (let args: object | undefined = { glob, limit: 100_000 }; args;) {
    const { structuredContent: page } = await server.request('tools/call', { name: 'list', arguments: args });
    for (const item of page.items) if (item.type !== 'directory') paths.push(item.path);
    args = page.next_cursor && { cursor: page.next_cursor };
  }
  return paths;
}

/** A repository to write in, with the paths and ignore files of a tree. Its other files are empty. */
export class Likeness {
  readonly root = scratchFolder();

  constructor(
    tree: string,
    readonly paths: readonly string[],
  ) {
    for (const each of paths)
      this.write(each, each.endsWith('.gitignore') ? fs.readFileSync(path.join(tree, each)) : '');
    this.git('init', '--initial-branch=before');
    this.commit();
  }

  write(relative: string, content: string | Buffer) {
    const file = path.join(this.root, relative);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
  }

  git(...args: string[]) {
    const settings = ['user.name=bench', 'user.email=bench@example.com', 'commit.gpgSign=false', 'gc.auto=0'];
    return execFileSync('git', [...settings.flatMap((each) => ['-c', each]), ...args], {
      cwd: this.root,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 2 ** 30,
    });
  }

  commit() {
    this.git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--no-verify', '-m', 'Bench');
  }

  /** How many paths the catalog and git disagree on. */
  async differences(server: RpcClient) {
    const ours = new Set(await listedPaths(server, '**'));
    const gits = this.git('ls-files', '-coz', '--exclude-standard').split('\0').slice(0, -1);
    const existing = gits.map((each) => path.join(this.root, each)).filter((each) => fs.existsSync(each));
    const missed = existing.filter((each) => !ours.delete(each));
    return missed.length + ours.size;
  }
}

// An edit by glob of a copy of the tree's files, beside `rg -l | xargs sed -i` and `sync`.
import { rgPath } from '@vscode/ripgrep';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { scratchFolder, startScopefs } from '../support/servers.ts';

const rounds = 5;

function rg(tree: string, ...args: string[]) {
  return execFileSync(rgPath, ['--no-config', ...args, '.'], { cwd: tree, encoding: 'utf8', maxBuffer: 2 ** 30 })
    .split('\n')
    .slice(0, -1);
}

/** For each wanted number of files, the function that is called in nearest that many, so that nothing is tuned to a tree. */
function namesFor(tree: string, glob: string, wanted: number[]) {
  const files = new Map<string, Set<string>>();
  for (const line of rg(tree, '--glob', glob, '--null', '--only-matching', '(?-u)\\b[A-Za-z]\\w{5,}\\(')) {
    const [file, call] = line.split('\0') as [string, string];
    files.set(call, (files.get(call) ?? new Set<string>()).add(file));
  }
  const distance = (count: number, [call, { size }]: [string, Set<string>]) =>
    Math.abs(size - count) + call.length / 1000;
  return wanted.map((count) =>
    [...files].reduce((a, b) => (distance(count, b) < distance(count, a) ? b : a))[0].slice(0, -1),
  );
}

function commonestExtension(tree: string) {
  const counts = new Map<string, number>();
  for (const file of rg(tree, '--files')) counts.set(path.extname(file), (counts.get(path.extname(file)) ?? 0) + 1);
  return [...counts].reduce((a, b) => (b[1] > a[1] ? b : a))[0];
}

export async function run(tree: string) {
  const root = scratchFolder();
  const glob = `*${commonestExtension(tree)}`;
  for (const file of rg(tree, '--files', '--glob', glob)) fs.cpSync(path.join(tree, file), path.join(root, file));
  execFileSync('sync');
  const [few, many] = namesFor(root, glob, [100, 1000]) as [string, string];
  const rename = (from: string, to: string) => ({
    edits: [{ glob, regex: true, old_text: `\\b${from}(\\()`, new_text: `${to}$1`, replace_all: true }],
  });
  const count = (name: string) => rg(root, '-l', `\\b${name}\\(`).length;
  const sed = (from: string, to: string) =>
    execFileSync(
      'sh',
      [
        '-c',
        `"$0" --no-config -l0 '\\b${from}\\(' . | xargs -0 sed -i -E 's/\\b${from}(\\()/${to}\\1/g' && sync`,
        rgPath,
      ],
      { cwd: root },
    );

  // Each round, scopefs renames a function and sed renames it back.
  const [files, renamed] = [count(many), `${many}Renamed`];
  const [first, later, peer]: [number[], number[], number[]] = [[], [], []];
  const round = async (server: Awaited<ReturnType<typeof startScopefs>>, times: number[]) => {
    times.push(await time(() => server.call('edit', rename(many, renamed))));
    if (count(renamed) !== files) throw new Error('The edit missed some files.');
    // The index catches up meanwhile, and must not slow the peer.
    await sleep(times === first ? 0 : 1000);
    if (times === first) await server.close();
    execFileSync('sync');
    peer.push(await time(() => sed(renamed, many)));
  };
  for (let left = 3; left > 0; left--) await round(await startScopefs(root), first);
  const server = await startScopefs(root);
  await server.call('search', { query: many, mode: 'ranked' });
  for (let left = rounds; left > 0; left--) {
    await sleep(1000);
    await round(server, later);
  }
  for (const [when, times] of [['first call of a launch', first] as const, ['indexed', later] as const])
    report({
      measure: `regex edit of ${files} files, ${when}`,
      ours: median(times),
      peer: { name: 'rg, sed and sync', value: median(peer) },
      atMost: 3,
    });

  const [change, changed] = [rename(few, `${few}Renamed`), count(few)];
  const replies = (await server.call('edit', { ...change, dry_run: true })) + (await server.call('edit', change));
  report({
    measure: `replies to a dry run and an edit of ${changed} files`,
    ours: Buffer.byteLength(replies),
    unit: 'bytes',
    atMost: 4000,
  });
  await server.close();
}

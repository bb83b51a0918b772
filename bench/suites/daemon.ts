import { rgPath } from '@vscode/ripgrep';
import { spawnSync } from 'node:child_process';
import { daemonStatus, startOn, stopDaemon, untilIndexed } from '../support/interfaces.ts';
import { median, seededRandom, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import type { RpcClient } from '../support/rpc-process.ts';
import { sampleFiles, sampleWords } from '../support/tree-sample.ts';

const rounds = 15;
const residentMb = () => daemonStatus().memory.resident_bytes / 2 ** 20;

export async function run(tree: string) {
  const random = seededRandom(7);
  const files = sampleFiles(tree, rounds, random);
  const words = sampleWords(files, random);
  const attach = () => startOn('daemon', { roots: [tree] });
  const clients: RpcClient[] = [];
  try {
    report({
      measure: 'first launch with `--daemon`, which starts it',
      ours: await time(async () => clients.push(await attach())),
    });
    await untilIndexed(clients[0]!, words[0]!);

    const [ours, theirs]: [number[], number[]] = [[], []];
    for (const word of words) {
      let client!: RpcClient;
      ours.push(await time(async () => (client = await attach()).call('search', { query: word })));
      await client.close();
      theirs.push(
        await time(() =>
          spawnSync(rgPath, ['--no-config', '-nF', '--', word, tree], {
            stdio: ['ignore', 'pipe', 'ignore'],
            maxBuffer: 2 ** 30,
          }),
        ),
      );
    }
    report({
      measure: 'daemon warm: launch to first search result',
      ours: median(ours),
      peer: { name: 'one ripgrep scan', value: median(theirs) },
      // On a smaller tree a scan takes less than Node takes to start.
      atMost: median(theirs) > 200 ? 1 / 3 : undefined,
    });

    const before = residentMb();
    for (const [index, word] of words.slice(0, 8).entries()) {
      const client = await attach();
      clients.push(client);
      await client.request('tools/list');
      await client.request('resources/list');
      await client.call('search', { query: word });
      await client.call('read', { path: files[index] });
    }
    report({ measure: 'daemon memory, one client', ours: before, unit: 'MB' });
    report({
      measure: 'added by eight more, each listing, searching and reading',
      ours: residentMb() - before,
      unit: 'MB',
      atMost: 40,
    });
  } finally {
    await Promise.all(clients.map((client) => client.close()));
    stopDaemon();
  }
}

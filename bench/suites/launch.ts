import { median, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import type { RpcProcess } from '../support/rpc-process.ts';
import { startReference, startScopefs } from '../support/servers.ts';

async function timeLaunch(start: () => Promise<RpcProcess>) {
  let server!: RpcProcess;
  const elapsed = await time(async () => (server = await start()).request('tools/list'));
  await server.close();
  return elapsed;
}

export async function run(tree: string) {
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < 21; round++) {
    ours.push(await timeLaunch(() => startScopefs(tree)));
    theirs.push(await timeLaunch(() => startReference(tree)));
  }
  report({
    measure: 'launch to `tools/list`',
    ours: median(ours),
    peer: { name: 'reference', value: median(theirs) },
    atMost: 0.5,
  });

  const server = await startScopefs(tree, '--exec', process.execPath);
  const listed = await server.request('tools/list');
  report({
    measure: `\`tools/list\`, all ${listed.tools.length} tools`,
    ours: JSON.stringify(listed).length / 1000,
    unit: 'KB',
    atMost: 13,
  });
  await server.close();
}

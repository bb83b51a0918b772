import fs from 'node:fs';
import path from 'node:path';
import { race, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { residentMb, type RpcProcess } from '../support/rpc-process.ts';
import { scratchFolder, startReference, startScopefs } from '../support/servers.ts';

const lines = (count: number) =>
  Array.from({ length: count }, (_, index) => `${String(index).padStart(8)} ${'lorem ipsum '.repeat(4)}dolor.\n`).join(
    '',
  );
const megabyte = lines(16_384);

function writeLog(file: string, megabytes: number) {
  const fd = fs.openSync(file, 'w');
  for (let count = 0; count < megabytes; count++) fs.writeSync(fd, megabyte);
  // Or the kernel would still be writing it out under the timings that follow.
  fs.fsyncSync(fd);
  fs.closeSync(fd);
}

async function pageThrough(server: RpcProcess, file: string) {
  let args: object | undefined = { path: file };
  while (args) {
    const cursor = /^\[cut:.* next_cursor: (\w+)\]/.exec(await server.call('read', args))?.[1];
    args = cursor === undefined ? undefined : { cursor };
  }
}

export async function run() {
  const root = scratchFolder();
  const at = (name: string) => path.join(root, name);
  fs.mkdirSync(at('src'));
  const small = at('src/small.txt');
  fs.writeFileSync(small, lines(80));
  const [ours, theirs] = [await startScopefs(root), await startReference(root)];
  const beside = (measure: string, times: { ours: number; theirs: number }, atMost?: number) =>
    report({ measure, ours: times.ours, peer: { name: 'reference', value: times.theirs }, atMost });

  const read = {
    ours: () => ours.call('read', { path: small }),
    theirs: () => theirs.call('read_text_file', { path: small }),
  };
  beside('read 5 KB, first 100 calls', await race(100, read), 0.5);
  beside('read 5 KB, next 3,000 calls', await race(3000, read), 0.5);

  const content = (round: number) => lines(63) + round;
  const write = (name: (round: number) => string) => ({
    ours: (round: number) =>
      ours.call('write', { path: at(`src/ours-${name(round)}`), content: content(round), overwrite: true }),
    theirs: (round: number) =>
      theirs.call('write_file', { path: at(`src/theirs-${name(round)}`), content: content(round) }),
  });
  beside(
    'replace 4 KB (ours durable and undoable)',
    await race(
      500,
      write(() => 'same'),
    ),
    3,
  );
  beside('create 4 KB (ours durable and undoable)', await race(500, write(String)), 3);

  const log = at('huge.log');
  writeLog(log, 2048);
  const before = residentMb(ours.child.pid!);
  const ends = await race(500, {
    small: read.ours,
    head: () => ours.call('read', { path: log, limit: 80 }),
    tail: () => ours.call('read', { path: log, offset: -80 }),
  });
  for (const end of ['head', 'tail'] as const)
    report({
      measure: `${end} of a 2 GB log`,
      ours: ends[end],
      peer: { name: 'a small read', value: ends.small },
      atMost: 5,
    });
  report({ measure: 'memory added by those 1,000 reads', ours: residentMb(ours.child.pid!) - before, unit: 'MB' });

  fs.truncateSync(log, 200 * megabyte.length);
  const long = await time(() => pageThrough(ours, log));
  fs.truncateSync(log, 20 * megabyte.length);
  report({
    measure: 'paging through 200 MB',
    ours: long,
    peer: { name: '20 MB', value: await time(() => pageThrough(ours, log)) },
    atMost: 11,
  });
  fs.rmSync(log);
  await Promise.all([ours.close(), theirs.close()]);
}

// Whole jobs: the calls, bytes and time that each takes. JOB_FILES sets the size of the deleted tree.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { race, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import type { RpcClient } from '../support/rpc-process.ts';
import { scratchFolder, startReference, startScopefs } from '../support/servers.ts';

type Call = (name: string, args: object) => Promise<string>;

const kinds = ['pdf', 'jpg', 'zip', 'csv', 'docx'];
const undoIdIn = (text: string) => /undo_id\W+(\w{26})/.exec(text)![1]!;

function fill(folder: string, count: number, nameOf: (index: number) => string) {
  for (let index = 0; index < count; index++) {
    const file = path.join(folder, nameOf(index));
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, `file ${index}\n`.repeat(50));
  }
  return folder;
}

const downloads = (count: number) =>
  fill(scratchFolder(), count, (index) => `Download ${index}.${kinds[index % kinds.length]}`);

async function costOf(client: RpcClient, job: (call: Call) => Promise<unknown>) {
  const cost = { calls: 0, sent: 0, received: 0 };
  const ms = await time(() =>
    job(async (name, args) => {
      const text = await client.call(name, args);
      cost.calls++;
      cost.sent += Buffer.byteLength(JSON.stringify(args)) / 1000;
      cost.received += Buffer.byteLength(text) / 1000;
      return text;
    }),
  );
  return { ...cost, ms };
}

type Cost = Awaited<ReturnType<typeof costOf>>;

function reportCost(job: string, ours: Cost, mostCalls: number, theirs?: Cost) {
  const units = { calls: 'calls', sent: 'KB', received: 'KB', ms: 'ms' };
  for (const [key, unit] of Object.entries(units) as [keyof Cost, string][])
    report({
      measure: `${job}: ${key === 'ms' ? 'time' : key}`,
      ours: ours[key],
      unit,
      peer: theirs && { name: 'reference', value: theirs[key] },
      atMost: key === 'calls' ? mostCalls / (theirs?.calls ?? 1) : undefined,
    });
}

async function sortDownloads() {
  const [ourFolder, theirFolder] = [downloads(300), downloads(300)];
  const [ours, theirs] = await Promise.all([startScopefs(ourFolder), startReference(theirFolder)]);
  const kindOf = (name: string) => path.extname(name).slice(1);
  const ourCost = await costOf(ours, async (call) => {
    const names = (await call('list', { path: '.' })).split('\n');
    await call('move', { pairs: names.map((source) => ({ source, destination: `${kindOf(source)}/` })) });
  });
  const theirCost = await costOf(theirs, async (call) => {
    const names = (await call('list_directory', { path: '.' })).replaceAll('[FILE] ', '').split('\n');
    for (const kind of kinds) await call('create_directory', { path: kind });
    for (const source of names) await call('move_file', { source, destination: `${kindOf(source)}/${source}` });
  });
  if (fs.readdirSync(ourFolder).length !== kinds.length) throw new Error('The downloads are not sorted.');
  reportCost('300 downloads sorted', ourCost, 2, theirCost);
  await Promise.all([ours.close(), theirs.close()]);
}

async function undoMany() {
  const folder = fill(scratchFolder(), 300, (index) => `${index}.txt`);
  const state = () =>
    fs
      .readdirSync(folder)
      .map((name) => name + fs.readFileSync(path.join(folder, name), 'utf8'))
      .join('');
  const [server, before, ids] = [await startScopefs(folder), state(), [] as string[]];
  for (let index = 0; index < 300; index += 3) {
    const [moved, edited, deleted] = [index, index + 1, index + 2].map((each) => `${each}.txt`);
    ids.push(undoIdIn(await server.call('move', { source: moved, destination: 'moved/' })));
    await server.call('edit', { path: edited, old_text: 'file', new_text: 'line', replace_all: true });
    await server.call('delete', { path: deleted });
  }
  reportCost('300 changes undone', await costOf(server, (call) => call('undo', { since: ids[0] })), 1);
  if (state() !== before) throw new Error('The changes are not undone.');
  await server.close();
}

async function listFolders() {
  const folders = [20, 120, 350].map((count) => [count, downloads(count)] as const);
  const roots = folders.map(([, folder]) => folder);
  const [ours, theirs] = await Promise.all([startScopefs(...roots), startReference(...roots)]);
  for (const [count, folder] of folders) {
    const times = await race(1000, {
      ours: () => ours.call('list', { path: folder }),
      theirs: () => theirs.call('list_directory', { path: folder }),
    });
    report({
      measure: `list of ${count} files`,
      ours: times.ours,
      peer: { name: 'reference', value: times.theirs },
      atMost: 1,
    });
  }
  await Promise.all([ours.close(), theirs.close()]);
}

async function deleteTree(count: number) {
  const root = scratchFolder();
  const tree = fill(path.join(root, 'tree'), count, (index) => `${index % 100}/${index % 1000}/${index}.txt`);
  execFileSync('sync');
  const value = await time(() => {
    execFileSync('cp', ['-a', tree, scratchFolder()]);
    execFileSync('sync');
  });
  const [server, peer] = [await startScopefs(root), { name: '`cp -a`, `sync`', value }];
  let text = '';
  const deleting = await time(async () => (text = await server.call('delete', { path: 'tree', recursive: true })));
  report({ measure: `delete ${count} files`, ours: deleting, peer, atMost: 2 });
  report({
    measure: 'undo that',
    ours: await time(() => server.call('undo', { undo_id: undoIdIn(text) })),
    peer,
    atMost: 2,
  });
  await server.close();
}

export async function run() {
  await sortDownloads();
  await undoMany();
  await listFolders();
  if (process.platform !== 'win32') await deleteTree(Number(process.env.JOB_FILES ?? 20_000));
}

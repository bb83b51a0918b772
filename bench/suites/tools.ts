// Every tool and resource method on each interface, beside the reference server where it has the same operation.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { interfaces, untilIndexed, withInterfaces } from '../support/interfaces.ts';
import { race, seededRandom } from '../support/measure.ts';
import { report } from '../support/report.ts';
import type { RpcClient } from '../support/rpc-process.ts';
import { scratchFolder, startReference } from '../support/servers.ts';
import { sampleFiles, sampleWords } from '../support/tree-sample.ts';

/** `own` is a folder of this contender's alone, in which each operation works on what the one before it left. */
type Action = (client: RpcClient, round: number, own: string) => Promise<unknown>;

interface Operation {
  name: string;
  rounds: number;
  ours: Action;
  reference?: Action;
}

/** Enough for V8 to have compiled both servers' code before the median is reached. */
const many = 600;
const some = 40;
const few = 5;

function reading(tree: string, files: string[], words: string[]): Operation[] {
  const file = (round: number) => files[round % files.length]!;
  const folder = (round: number) => path.dirname(file(round));
  const ten = (round: number) => Array.from({ length: 10 }, (_, index) => file(round + index));
  const search = (mode: string, query: (word: string, round: number) => string): Operation => ({
    name: `search, ${mode}`,
    rounds: 15,
    ours: (client, round) => client.call('search', { mode, query: query(words[round]!, round), path: tree }),
  });
  const method = (name: string, params: (round: number) => object = () => ({})): Operation => ({
    name,
    rounds: some,
    ours: (client, round) => client.request(name, params(round)),
  });
  return [
    {
      name: 'read, a small file',
      rounds: many,
      ours: (client, round) => client.call('read', { path: file(round) }),
      reference: (client, round) => client.call('read_text_file', { path: file(round) }),
    },
    {
      name: 'read, ten files',
      rounds: some,
      ours: (client, round) => client.call('read', { paths: ten(round) }),
      reference: (client, round) => client.call('read_multiple_files', { paths: ten(round) }),
    },
    {
      name: 'list, a folder',
      rounds: many,
      ours: (client, round) => client.call('list', { path: folder(round) }),
      reference: (client, round) => client.call('list_directory', { path: folder(round) }),
    },
    {
      name: 'list, with sizes',
      rounds: some,
      ours: (client, round) => client.call('list', { path: folder(round), details: true }),
      reference: (client, round) => client.call('list_directory_with_sizes', { path: folder(round) }),
    },
    {
      name: 'list, one file',
      rounds: many,
      ours: (client, round) => client.call('list', { path: file(round), details: true }),
      reference: (client, round) => client.call('get_file_info', { path: file(round) }),
    },
    {
      name: 'list, by glob in a subtree',
      rounds: 15,
      ours: (client, round) => client.call('list', { path: folder(round), recursive: true, glob: '*e*.*' }),
      reference: (client, round) => client.call('search_files', { path: folder(round), pattern: '**/*e*.*' }),
    },
    search('literal', (word) => word),
    search('regex', (word) => `${word}\\W`),
    search('ranked', (word) => word),
    search('filename', (_, round) => path.basename(file(round))),
    { name: 'changes', rounds: some, ours: (client) => client.call('changes') },
    { ...method('tools/list'), reference: (client) => client.request('tools/list') },
    method('resources/list'),
    method('resources/templates/list'),
    method('resources/read', (round) => ({ uri: pathToFileURL(file(round)).href })),
    method('completion/complete', (round) => ({
      ref: { type: 'ref/resource', uri: 'file://{+path}' },
      argument: { name: 'path', value: file(round).slice(0, -2) },
    })),
    method('prompts/list'),
  ];
}

function changing(content: string): Operation[] {
  const at = (own: string, name: string, round: number) => path.join(own, `${name}-${round}`);
  const both = (name: string, theirs: string, args: (round: number, own: string) => object): Operation => ({
    name,
    rounds: some,
    ours: (client, round, own) => client.call(name, args(round, own)),
    reference: (client, round, own) => client.call(theirs, args(round, own)),
  });
  const undoIds = new Map<string, string>();
  return [
    both('write', 'write_file', (round, own) => ({ path: at(own, 'a', round), content: `${content}\nold marker\n` })),
    both('edit', 'edit_file', (round, own) => ({
      path: at(own, 'a', round),
      edits: [{ oldText: 'old marker', newText: 'new marker' }],
    })),
    both('move', 'move_file', (round, own) => ({ source: at(own, 'a', round), destination: at(own, 'b', round) })),
    both('mkdir', 'create_directory', (round, own) => ({ path: at(own, 'folder', round) })),
    {
      name: 'copy',
      rounds: some,
      ours: (client, round, own) =>
        client.call('copy', { source: at(own, 'b', round), destination: at(own, 'c', round) }),
    },
    {
      name: 'delete',
      rounds: some,
      async ours(client, round, own) {
        const text = await client.call('delete', { path: at(own, 'c', round) });
        undoIds.set(at(own, 'c', round), /undo_id\W+(\w+)/.exec(text)![1]!);
      },
    },
    {
      name: 'undo',
      rounds: some,
      ours: (client, round, own) => client.call('undo', { undo_id: undoIds.get(at(own, 'c', round)) }),
    },
    {
      name: 'execute_git add',
      rounds: 15,
      ours: (client, round, own) => client.call('execute_git', { args: ['add', `b-${round}`], cwd: own }),
    },
    { name: 'git status', rounds: 15, ours: (client, _, own) => client.call('git', { args: ['status'], cwd: own }) },
    {
      name: 'execute, `node --version`',
      rounds: few,
      ours: (client, _, own) => client.call('execute', { command: process.execPath, args: ['--version'], cwd: own }),
    },
  ];
}

export async function run(tree: string) {
  const random = seededRandom(8);
  const files = sampleFiles(tree, 100, random);
  const words = sampleWords(files, random);
  const scratch = scratchFolder();
  for (const name of [...interfaces, 'reference']) execFileSync('git', ['init', '--quiet', path.join(scratch, name)]);

  const reference = await startReference(tree, scratch);
  await withInterfaces({ roots: [tree, scratch], programs: [process.execPath] }, async (clients) => {
    for (const client of Object.values(clients)) await untilIndexed(client, words[0]!);
    for (const operation of [...reading(tree, files, words), ...changing(fs.readFileSync(files[0]!, 'utf8'))]) {
      const turnOf = (name: string, client: RpcClient, action: Action) => [
        name,
        (round: number) => action(client, round, path.join(scratch, name)),
      ];
      const times = await race<string>(
        operation.rounds,
        Object.fromEntries([
          ...interfaces.map((where) => turnOf(where, clients[where], operation.ours)),
          ...(operation.reference ? [turnOf('reference', reference, operation.reference)] : []),
        ]),
      );
      const peer = operation.reference && { name: 'reference', value: times.reference! };
      // The reference has only stdio, so only there do the two pay for the same transport.
      for (const where of interfaces)
        report({
          measure: `${operation.name} (${where})`,
          ours: times[where]!,
          peer,
          atMost: peer && where === 'stdio' ? 0.5 : undefined,
        });
    }
  }).finally(() => reference.close());
}

import fs from 'node:fs';
import path from 'node:path';
import type { TestClient } from '../support/client.ts';
import { aroundCall } from '../support/preload.ts';
import type { Sandbox } from '../support/sandbox.ts';

/** A ranked search waits until the index holds every file as it is now. */
export async function untilIndexed(client: TestClient) {
  await client.ok('search', { query: 'indexed', mode: 'ranked' });
}

/** The results of every page. */
export async function allResults(client: TestClient, args: object) {
  const results: any[] = [];
  for (let next: object | undefined = args; next;) {
    const { data } = await client.ok('search', next);
    results.push(...data.results);
    next = data.next_cursor && { ...args, cursor: data.next_cursor };
  }
  return results;
}

export function relative(sandbox: Sandbox, absolute: string) {
  return path.relative(sandbox.root, absolute).replaceAll(path.sep, '/');
}

/** The results of one page as `file:line`, or as `file` where they have no line. */
export async function placesOf(client: TestClient, sandbox: Sandbox, args: object): Promise<string[]> {
  const { data } = await client.ok('search', args);
  return data.results.map((result: any) => relative(sandbox, result.path) + (result.line ? `:${result.line}` : ''));
}

export function utf16(text: string, order: 'le' | 'be' = 'le') {
  const bytes = Buffer.from(`\ufeff${text}`, 'utf16le');
  return order === 'le' ? bytes : bytes.swap16();
}

/** Enough files that a search hands them to ripgrep, and that the index has several shards. */
export function filler(count = 700, text = (at: number) => `filler ${at}\n`) {
  return Object.fromEntries(Array.from({ length: count }, (_, at) => [`filler/${at % 7}/${at}.txt`, text(at)]));
}

/** The environment of a server that notes each path that it opens, in any thread, and the way to take those. */
export function tracingOpens(sandbox: Sandbox) {
  sandbox.write({ '../opens': '' });
  const log = `state.log ??= fs.openSync(${JSON.stringify(sandbox.path('../opens'))}, 'a');`;
  const env = aroundCall(sandbox, 'openSync', `${log} fs.writeSync(state.log, args[0] + '\\n'); return call();`);
  const take = (pattern: RegExp) => {
    const paths = sandbox.read('../opens').split('\n');
    fs.truncateSync(sandbox.path('../opens'));
    return paths.filter((each) => pattern.test(each));
  };
  return { env, take };
}

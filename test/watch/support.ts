import { expect, vi } from 'vitest';
import { connect, type ConnectOptions, type Era, type TestClient } from '../support/client.ts';
import { slashed, type Sandbox } from '../support/sandbox.ts';

/** Each way in which changes are found. */
export const sources: Record<string, ConnectOptions> = {
  'the default source': {},
  chokidar: { env: { SCOPEFS_WATCHER: 'chokidar' } },
  '--poll': { args: ['--poll'] },
  'too few watches': { env: { SCOPEFS_MAX_WATCHES: '1' } },
};

export function connectWith(source: ConnectOptions, sandbox: Sandbox, options: ConnectOptions = {}) {
  return connect(sandbox, { ...source, ...options, args: [...(source.args ?? []), ...(options.args ?? [])] });
}

/** From the root, with a slash after a folder. */
export function shorten(sandbox: Sandbox, item: { path: string; type: string }) {
  return slashed(item.path.slice(sandbox.root.length + 1)) + (item.type === 'directory' ? '/' : '');
}

/** Every item of a listing, over all its pages. */
export async function listAll(client: TestClient, sandbox: Sandbox, args: object) {
  const paths: string[] = [];
  for (let next: object | undefined = args; next;) {
    const { data } = await client.ok('list', next);
    paths.push(...data.items.map((item: any) => shorten(sandbox, item)));
    next = data.next_cursor && { cursor: data.next_cursor };
  }
  return paths;
}

/** The files and links that the catalog holds. */
export async function catalogued(client: TestClient, sandbox: Sandbox) {
  return (await listAll(client, sandbox, { glob: '**', limit: 5000 })).filter((path) => !path.endsWith('/'));
}

/** Those that git says are there, and tracked or not ignored. */
export function knownToGit(sandbox: Sandbox) {
  const paths = sandbox.git('ls-files', '-coz', '--exclude-standard').split('\0').slice(0, -1);
  return [...new Set(paths)].filter((path) => sandbox.exists(path)).toSorted();
}

/** Gives a function that returns the changes since it last did, as sorted lines. */
export async function followChanges(client: TestClient, sandbox: Sandbox, args: object = {}) {
  let { cursor } = (await client.ok('changes', args)).data;
  return async () => {
    const lines: string[] = [];
    for (let hasMore = true; hasMore;) {
      const { data } = await client.ok('changes', { cursor });
      expect(data.reset).toBeUndefined();
      for (const change of data.changes)
        lines.push(`${change.change_type} ${shorten(sandbox, change)}${change.by ? ` by ${change.by}` : ''}`);
      cursor = data.cursor;
      hasMore = data.cut !== undefined;
    }
    return lines.toSorted();
  };
}

export function eventually(check: () => unknown) {
  return vi.waitFor(check, { timeout: 30_000, interval: 5 });
}

/** The notifications that a client gets, in either era: URIs, `tools` and `resources`. */
export class Inbox {
  readonly heard: string[] = [];

  constructor(
    private readonly client: TestClient,
    private readonly era: Era = 'modern',
  ) {
    const { mcp } = client;
    mcp.setNotificationHandler('notifications/resources/updated', ({ params }) => void this.heard.push(params.uri));
    mcp.setNotificationHandler('notifications/resources/list_changed', () => void this.heard.push('resources'));
    mcp.setNotificationHandler('notifications/tools/list_changed', () => void this.heard.push('tools'));
  }

  /** Gives the way to stop. */
  async subscribe(...uris: string[]) {
    const { mcp } = this.client;
    if (this.era === 'modern') {
      const subscription = await mcp.listen({ resourceSubscriptions: uris });
      return () => subscription.close();
    }
    for (const uri of uris) await mcp.subscribeResource({ uri });
    return () => Promise.all(uris.map((uri) => mcp.unsubscribeResource({ uri })));
  }

  async subscribeToLists() {
    // Listed first, so that the root is catalogued however slow the machine.
    await this.client.mcp.listResources();
    if (this.era === 'modern') await this.client.mcp.listen({ toolsListChanged: true, resourcesListChanged: true });
  }

  /** Waits, with no query to help, until all of these are heard. Then forgets all. */
  async hears(...expected: string[]) {
    await eventually(() => expect(this.heard).toEqual(expect.arrayContaining(expected)));
    await this.all();
  }

  /** All that was sent about the changes made so far: a query makes the server find them, and they go out before its reply. */
  async all() {
    await this.client.call('changes');
    await this.client.call('changes');
    return this.heard.splice(0);
  }
}

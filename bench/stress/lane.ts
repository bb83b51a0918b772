import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { RpcProcess, type RpcClient } from '../support/rpc-process.ts';

export const stableFiles = 400;
export const stablePath = (index: number) => `stable/part-${index % 20}/file-${index}.txt`;
export const stableContent = (index: number) => `token_${index}_end\n${`filler of file ${index}\n`.repeat(index % 90)}`;

const replyMs = 30_000;

/** One caller's stream of calls, each checked against what it must give. A client has several lanes at once. */
export class Lane {
  calls = 0;
  cancelled = 0;
  #serial = 0;
  #cursor: string | undefined;

  /** `own` is the folder, below `root`, that only this lane's client can see; `name` is this lane's alone. */
  constructor(
    private readonly client: () => RpcClient,
    private readonly root: string,
    private readonly own: string,
    private readonly name: string,
    private readonly random: () => number,
  ) {}

  readonly #steps: [weight: number, step: () => Promise<void>][] = [
    [400, () => this.#readStable()],
    [100, () => this.#searchStable()],
    [100, () => this.#list()],
    [80, () => this.#readChurning()],
    [60, () => this.#readResource()],
    [50, () => this.#reachForAnother()],
    [50, () => this.#followChanges()],
    [50, () => this.#cancel()],
    [20, () => this.#findOutsideWrite()],
    [8, () => this.#writeEditUndo()],
    [2, () => this.#gitLog()],
  ];

  step() {
    let ticket = this.#below(this.#steps.reduce((sum, [weight]) => sum + weight, 0));
    return this.#steps.find(([weight]) => (ticket -= weight) < 0)![1]();
  }

  /** Cursors end with the attachment that was given them. */
  forgetCursor() {
    this.#cursor = undefined;
  }

  #below(bound: number) {
    return Math.floor(this.random() * bound);
  }

  #fresh() {
    return `fresh_${this.name}_${++this.#serial}_end`;
  }

  async #request(method: string, params: object) {
    this.calls++;
    let timer!: NodeJS.Timeout;
    const lost = new Promise(
      (_, reject) => (timer = setTimeout(() => reject(new Error(`No reply to ${JSON.stringify(params)}`)), replyMs)),
    );
    return Promise.race([this.client().request(method, params), lost]).finally(() => clearTimeout(timer));
  }

  /** The structured result, or `{ error }` with the failure's code when that is one of `allowed`. */
  async #call(name: string, args: object, ...allowed: string[]) {
    const result = await this.#request('tools/call', { name, arguments: args });
    const error = result._meta?.['scopefs/error']?.code;
    assert(!error || allowed.includes(error), `${name} ${JSON.stringify(args)}: ${result.content[0].text}`);
    return error ? { error } : result.structuredContent;
  }

  async #expectFound(query: string, file: string) {
    const { results } = await this.#call('search', { query, mode: 'literal' });
    assert.deepEqual(
      results.map((result: any) => result.path),
      [path.join(this.root, file)],
      `search for ${query}`,
    );
  }

  async #expectContent(file: string, content: string) {
    assert.equal((await this.#call('read', { path: file })).content, content);
  }

  #readStable() {
    const index = this.#below(stableFiles);
    return this.#expectContent(stablePath(index), stableContent(index));
  }

  #searchStable() {
    const index = this.#below(stableFiles);
    return this.#expectFound(`token_${index}_end`, stablePath(index));
  }

  async #list() {
    const { items } = await this.#call('list', {
      path: 'stable',
      recursive: true,
      glob: `part-${this.#below(20)}/*.txt`,
    });
    assert.equal(items.length, stableFiles / 20);
  }

  async #readChurning() {
    const { content, error } = await this.#call(
      'read',
      { path: `churn/file-${this.#below(20)}.txt` },
      'file_not_found',
    );
    if (!error) assert.match(content, /^(churn \d+\n)\1{49}$/);
  }

  async #readResource() {
    const index = this.#below(stableFiles);
    const uri = pathToFileURL(path.join(this.root, stablePath(index))).href;
    assert.equal((await this.#request('resources/read', { uri })).contents[0].text, stableContent(index));
  }

  async #reachForAnother() {
    assert.deepEqual(await this.#call('read', { path: 'own/nobody/a.txt' }, 'permission_denied'), {
      error: 'permission_denied',
    });
    const { items } = await this.#call('list', { path: 'own' });
    assert.deepEqual(
      items.map((item: any) => item.path),
      [path.join(this.root, this.own)],
    );
  }

  async #followChanges() {
    const { changes = [], cursor } = await this.#call('changes', { cursor: this.#cursor });
    this.#cursor = cursor;
    const visible = ['churn', this.own].map((folder) => path.join(this.root, folder));
    for (const change of changes)
      assert(
        visible.some((folder) => change.path.startsWith(folder)),
        `told of ${change.path}`,
      );
  }

  /** A cancelled call may still be answered, if it was quicker. What counts is that it leaves nothing behind. */
  async #cancel() {
    const client = this.client();
    if (!(client instanceof RpcProcess)) return;
    const id = this.#fresh();
    const params = [
      { name: 'changes', arguments: { cursor: this.#cursor, path: 'stable', wait_ms: 50_000 } },
      { name: 'search', arguments: { query: String.raw`\w{5}\s\w{2}\s`, mode: 'regex' } },
      { name: 'read', arguments: { path: stablePath(0) } },
      { name: 'write', arguments: { path: `${this.own}/${this.name}-cancelled.txt`, content: id, overwrite: true } },
    ][this.#below(4)];
    client.send({ id, method: 'tools/call', params });
    if (this.#below(2)) await sleep(this.#below(3));
    client.send({ method: 'notifications/cancelled', params: { requestId: id } });
    this.calls++;
    this.cancelled++;
  }

  #findOutsideWrite() {
    const [file, token] = [`${this.own}/${this.name}-outside.txt`, this.#fresh()];
    fs.writeFileSync(path.join(this.root, file), token);
    return this.#expectFound(token, file);
  }

  async #writeEditUndo() {
    const [file, before, after] = [`${this.own}/${this.name}.txt`, this.#fresh(), this.#fresh()];
    await this.#call('write', { path: file, content: before, overwrite: true });
    const { undo_id } = await this.#call('edit', { path: file, edits: [{ old_text: before, new_text: after }] });
    await this.#expectFound(after, file);
    await this.#call('undo', { undo_id });
    await this.#expectContent(file, before);
  }

  async #gitLog() {
    const { stdout } = await this.#call('git', { args: ['log', '--oneline'], cwd: 'stable' });
    assert.match(stdout, /^\w+ Stable files\n?$/);
  }
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { patiently, script } from '../programs/support.ts';
import { executable, type Sandbox } from '../support/sandbox.ts';

export { patiently };

/** A console, as its page reaches it. */
export function consoleAt(url: string) {
  const { origin, hash } = new URL(url);
  const [secret] = hash.slice(1).split('/') as [string];
  const post = (name: string, body: object = {}, headers: object = {}) =>
    fetch(`${origin}/api/${name}`, {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${secret}`, ...headers },
    });
  const reply = async (name: string, body?: object): Promise<any> => (await post(name, body)).json();
  async function ask(name: string, body?: object) {
    const { result, error } = await reply(name, body);
    expect(error).toBeUndefined();
    return result;
  }
  return { url, origin, secret, post, reply, ask, overview: () => ask('overview', { hasFocus: false }) };
}

/** Runs `scopefs ui` until the end of the test. */
export async function startConsole(box: Sandbox, args = ['--no-open']) {
  const child = spawn(process.execPath, [executable, 'ui', ...args], { cwd: box.root, env: box.env });
  const ended = once(child, 'exit');
  const stop = async () => {
    child.kill();
    await ended;
  };
  onTestFinished(stop);
  const [url] = await once(createInterface({ input: child.stdout }), 'line');
  return { ...consoleAt(url), pid: child.pid!, stop };
}

/** Stands in for the desktop's opener, in a folder that is first on PATH. It notes its arguments and its environment. */
export function fakeOpener(box: Sandbox, folder = '../bin') {
  const log = box.path(`${folder}/log`);
  for (const name of ['xdg-open', 'open'])
    script(box, `${folder}/${name}`, `env > '${log}.env'; echo "$@" >> '${log}'`);
  box.env.PATH = `${box.path(folder)}:${box.env.PATH}`;
  const calls = () => (box.exists(log) ? box.read(log).split('\n').filter(Boolean) : []);
  async function file() {
    await expect.poll(calls, patiently).not.toEqual([]);
    return calls()[0]!;
  }
  return { calls, file, environment: () => box.read(`${log}.env`) };
}

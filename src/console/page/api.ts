import type { AnswerTo, Api, RequestOf } from '../protocol.ts';

/** The console has ended, or does not know this page. */
export class Disconnected extends Error {}

/** Takes the secret out of the address bar. It stays with this tab, so that a reload works. */
export function takeSecret(): void {
  const [, secret, view = ''] = /^#([\w-]{43})(?:\/(\w+))?$/.exec(location.hash) ?? [];
  if (!secret) return;
  sessionStorage.setItem('secret', secret);
  history.replaceState(null, '', `/#${view}`);
}

export async function ask<Name extends keyof Api>(name: Name, request: RequestOf<Name>): Promise<AnswerTo<Name>> {
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${sessionStorage.getItem('secret')}`, 'content-type': 'application/json' },
    body: JSON.stringify(request),
  }).catch(() => Promise.reject(new Disconnected('The console has been closed.')));
  if (response.status === 401) throw new Disconnected('This page needs the whole URL, with the part after the #.');
  const { result, error } = (await response.json()) as { result: AnswerTo<Name>; error?: { message: string } };
  if (error) throw new Error(error.message);
  return result;
}

/** Makes a loader whose answer is dropped if it has been called again meanwhile. */
export function latestOnly<Value>(load: () => Promise<Value>, show: (value: Value) => void): () => Promise<void> {
  let calls = 0;
  return async () => {
    const call = ++calls;
    const value = await load();
    if (call === calls) show(value);
  };
}

import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { bearer, HttpDaemon, keyOf } from '../support/http.ts';
import { toolCall } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';

const read = toolCall(1, 'read', { path: 'a.txt' });

async function expectRefused(daemon: HttpDaemon, headers: Record<string, string>, cause: string) {
  const reply = await daemon.fetch('/mcp', headers, read);
  expect(reply.status, cause).toBe(401);
  expect(reply.body.error.data.code).toBe('authentication_failed');
  expect(reply.body.error.message).toContain(cause);
  expect(reply.headers['www-authenticate']).toMatch(/^Bearer /);
  return reply;
}

/** An issuer on loopback, which publishes one key. */
async function mockIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const jwks = JSON.stringify({ keys: [{ ...(await exportJWK(publicKey)), kid: 'one' }] });
  const seen: http.IncomingHttpHeaders[] = [];
  const server = http.createServer((request, response) => {
    seen.push(request.headers);
    response.writeHead(request.url === '/jwks' ? 200 : 404).end(jwks);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const sign = (claims: object, key: any = privateKey, alg = 'ES256') =>
    new SignJWT({ ...claims }).setProtectedHeader({ alg, kid: 'one' }).sign(key);
  return { settings: { issuer, jwks_uri: `${issuer}/jwks` }, jwks, seen, sign };
}

test('a key from `scopefs key` works in either header, until the file drops it', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'hello' });
  const { key, api_key_sha256 } = JSON.parse(sandbox.run(['key', 'ann', '--json']).stdout);
  expect(sandbox.run(['key', 'ann']).stdout).not.toContain(key);
  const daemon = new HttpDaemon(sandbox, { ann: { api_key_sha256: api_key_sha256.toUpperCase() } });
  for (const headers of [bearer(key), { 'x-mcp-api-key': key }])
    expect((await daemon.fetch('/mcp', headers, read)).body.result.content[0].text).toContain('hello');

  await expectRefused(daemon, {}, 'No credential');
  await expectRefused(daemon, { authorization: `Basic ${key}` }, 'No credential');
  await expectRefused(daemon, bearer(`${key}x`), "no client's");
  await expectRefused(daemon, bearer(api_key_sha256), "no client's");

  sandbox.write({ [daemon.file]: '{' });
  await expectRefused(daemon, bearer(key), 'cannot be read');
  daemon.setClients({ ann: {} });
  await expectRefused(daemon, bearer(key), "no client's");
  expect((await daemon.fetch('/mcp', bearer(keyOf('ann')), read)).status).toBe(200);

  sandbox.run(['daemon', 'stop']);
  const stored = Object.values(sandbox.snapshot(sandbox.state)).join('\n');
  expect(stored).toContain('authentication_failed');
  expect(stored).not.toContain(key);
});

test('a foreign Host or Origin is refused, even with a key; /health alone needs none', async () => {
  const sandbox = new Sandbox();
  const daemon = new HttpDaemon(sandbox, { ann: { rate_limit: { per_minute: 9 } } });
  const ann = bearer(keyOf('ann'));
  for (const foreign of [
    { origin: 'https://example.com' },
    { origin: 'http://localhost.example.com' },
    { origin: 'null' },
    { host: 'example.com' },
  ] as Record<string, string>[]) {
    for (const path of ['/mcp', '/meta', '/health'])
      expect((await daemon.fetch(path, { ...ann, ...foreign })).status).toBe(403);
  }
  expect(daemon.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  expect(await daemon.fetch('/health')).toMatchObject({ status: 200, body: { status: 'ok' } });
  expect((await daemon.fetch('/meta')).status).toBe(401);
  expect((await daemon.fetch('/.well-known/oauth-protected-resource')).status).toBe(404);

  const { body } = await daemon.fetch('/meta', { ...ann, origin: 'http://localhost:5173' });
  expect(body).toMatchObject({
    name: 'scopefs',
    client: 'ann',
    roots: [sandbox.root],
    limits: { calls_per_minute: 9 },
  });
  expect(body.operations).toContain('read');
  expect(body.operations).not.toContain('write');
});

test('a token is checked for signature, issuer, audience and expiry, and mapped to a client', async () => {
  const { settings, jwks, seen, sign } = await mockIssuer();
  const clients = {
    any: { oauth: { subject: 'user-1' } },
    editor: { oauth: { subject: 'user-1', application: 'editor-app' } },
  };
  const daemon = new HttpDaemon(new Sandbox(), clients, { oauth: settings });
  const now = Math.floor(Date.now() / 1000);
  const good = { iss: settings.issuer, aud: daemon.url, sub: 'user-1', exp: now + 600 };
  const clientOf = async (claims: object) => (await daemon.fetch('/meta', bearer(await sign(claims)))).body.client;
  expect(await clientOf(good)).toBe('any');
  expect(await clientOf({ ...good, client_id: 'other-app' })).toBe('any');
  expect(await clientOf({ ...good, azp: 'editor-app' })).toBe('editor');

  const refused = [
    [await sign({ ...good, aud: 'https://api.example.com' }), '"aud"'],
    [await sign({ ...good, aud: undefined }), '"aud"'],
    [await sign({ ...good, iss: 'https://example.com' }), '"iss"'],
    [await sign({ ...good, exp: now - 60 }), 'expired'],
    [await sign({ ...good, exp: undefined }), '"exp"'],
    [await sign({ ...good, nbf: now + 600 }), '"nbf"'],
    [await sign({ ...good, sub: 'user-2', client_id: 'editor-app' }), "no client's"],
    [await sign(good, (await generateKeyPair('ES256')).privateKey), 'not signed'],
    [await sign(good, Buffer.from(jwks), 'HS256'), 'not signed'],
    [new UnsecuredJWT(good).encode(), 'not signed'],
    ['not.a.token', 'not signed'],
  ] as const;
  for (const [token, cause] of refused) await expectRefused(daemon, bearer(token), cause);
  expect(seen.map((headers) => headers.authorization)).toEqual([undefined]);

  const { headers } = await expectRefused(daemon, {}, 'No credential');
  const metadata = await daemon.fetch(/resource_metadata="(.*)"/.exec(headers['www-authenticate']!)![1]!);
  expect(metadata.body).toMatchObject({ resource: daemon.url, authorization_servers: [settings.issuer] });

  daemon.setClients(clients, { oauth: { ...settings, audience: 'files' } });
  await expectRefused(daemon, bearer(await sign(good)), 'Get one for files');
  expect(await clientOf({ ...good, aud: 'files' })).toBe('any');
  daemon.setClients(clients, { oauth: { ...settings, jwks_uri: `${settings.issuer}/gone` } });
  await expectRefused(daemon, bearer(await sign(good)), 'could not be fetched');
});

test.each([
  [{ api_key_sha256: 'a'.repeat(64) }, {}, '"api_key_sha256": another client has the same one'],
  [{ oauth: { subject: 's' } }, {}, '"oauth": another client has the same one'],
  [
    {},
    { oauth: { issuer: 'https://example.com', jwks_uri: 'http://localhost.example.com/' } },
    'expected an https URL',
  ],
])('a file whose clients share %j, or that has %j, is refused', (shared, top, cause) => {
  const sandbox = new Sandbox();
  const clients = ['a', 'b'].map((client_id) => ({ client_id, permissions: {}, ...shared }));
  const { status, stderr } = sandbox.run([
    '--permissions',
    sandbox.permissions({}, { clients, ...top }),
    '--client',
    'a',
  ]);
  expect(status).toBe(2);
  expect(stderr).toMatch(/permissions\.json:\d+: /);
  expect(stderr).toContain(cause);
});

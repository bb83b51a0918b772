import { nodeCrypto, sha256 } from '../base/digest.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

export function run(line: CommandLine): Promise<number> {
  const [client, extra] = line.positionals;
  if (!client || extra !== undefined) throw usageError('key takes one CLIENT: a client_id of the permissions file.');
  // With 256 random bits there is nothing to guess, so a plain digest is safe to store.
  const key = `scopefs_${nodeCrypto().randomBytes(32).toString('base64url')}`;
  const entry = { client_id: client, api_key_sha256: sha256(key) };
  const text = [
    'Give this key to the host, as the header "Authorization: Bearer KEY". It is stored nowhere:',
    `\n  ${key}\n`,
    "Put its digest in the client's entry of the permissions file:",
    `\n  "client_id": ${JSON.stringify(client)},\n  "api_key_sha256": "${entry.api_key_sha256}",`,
  ];
  print(line.has('json') ? JSON.stringify({ key, ...entry }) : text.join('\n'));
  return Promise.resolve(0);
}

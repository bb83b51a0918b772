import { localhostAllowedHostnames, validateHostHeader, validateOriginHeader } from '@modelcontextprotocol/server';
import type { IncomingMessage } from 'node:http';
import { HttpRefusal } from './exchange.ts';

export const loopback = '127.0.0.1';

/** A web page can reach loopback, also under a name of its own that it has pointed there. */
export function refuseForeign({ headers }: IncomingMessage): void {
  const names = localhostAllowedHostnames();
  if (!validateHostHeader(headers.host, names).ok)
    throw new HttpRefusal(403, 'permission_denied', `The Host is not this machine. Use ${loopback} or localhost.`);
  if (!validateOriginHeader(headers.origin, names).ok)
    throw new HttpRefusal(403, 'permission_denied', 'The Origin is not this machine. Call from a local program.');
}

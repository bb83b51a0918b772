import type { IncomingHttpHeaders } from 'node:http';
import { sha256 } from '../../base/digest.ts';
import { ScopeError } from '../../base/errors.ts';
import type { Runtime } from '../../base/runtime.ts';
import { followPermissions } from '../../engine/read-permissions.ts';
import type { ClientEntry, OAuthSettings, PermissionsData } from '../../policy/schema.ts';
import type { TokenClaims } from './oauth.ts';

export interface Principal {
  clientId: string;
  /** Whether the credential still stands for this client. A stream asks before each event. */
  isStillValid(): boolean;
}

const refusal = (message: string): ScopeError => new ScopeError('authentication_failed', message);

/** Tells which client of a permissions file a request comes from. The credential goes no further than this. */
export class Authenticator {
  readonly #permissions: () => PermissionsData | undefined;

  constructor(
    private readonly runtime: Runtime,
    file: string,
    private readonly ownUrls: string[],
  ) {
    this.#permissions = followPermissions(file, runtime.warn);
  }

  get oauth(): OAuthSettings | undefined {
    return this.#permissions()?.oauth;
  }

  async authenticate(headers: IncomingHttpHeaders): Promise<Principal> {
    const key = headers['x-mcp-api-key'] as string | undefined;
    const credential = key ?? /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (!credential)
      throw refusal('No credential was sent. Send a key from `scopefs key` as "Authorization: Bearer KEY".');
    const permissions = this.#permissions();
    if (!permissions)
      throw refusal(
        'The permissions file cannot be read, so nobody is let in. The user can find the cause with `scopefs check`.',
      );

    // Digests are compared, so the time that this takes tells nothing of a key.
    const digest = sha256(credential);
    const byKey = this.#callerBy(({ clients }) =>
      clients.find((each) => each.api_key_sha256?.toLowerCase() === digest),
    );
    if (byKey) return byKey;
    const { oauth } = permissions;
    if (key !== undefined || !oauth || !credential.includes('.'))
      throw refusal(
        "This key is no client's. Make one with `scopefs key`, and store its digest in the permissions file.",
      );

    const claims = await (await import('./oauth.ts')).verifyToken(this.runtime, credential, oauth, this.ownUrls);
    const byToken = this.#callerBy((now) =>
      Date.now() < claims.expiresAt && JSON.stringify(now.oauth) === JSON.stringify(oauth)
        ? clientOfToken(now.clients, claims)
        : undefined,
    );
    if (byToken) return byToken;
    throw refusal(`The token is no client's. The user can give a client "oauth" with the token's subject.`);
  }

  #callerBy(find: (permissions: PermissionsData) => ClientEntry | undefined): Principal | undefined {
    const idIn = (permissions: PermissionsData | undefined): string | undefined =>
      permissions && find(permissions)?.client_id;
    const clientId = idIn(this.#permissions());
    return clientId === undefined
      ? undefined
      : { clientId, isStillValid: () => idIn(this.#permissions()) === clientId };
  }
}

/** An entry that names the application goes before one that takes any. */
function clientOfToken(clients: ClientEntry[], { subject, application }: TokenClaims): ClientEntry | undefined {
  const ofSubject = clients.filter(({ oauth }) => oauth?.subject === subject);
  return (
    ofSubject.find(({ oauth }) => oauth?.application === application) ??
    ofSubject.find(({ oauth }) => oauth?.application === undefined)
  );
}

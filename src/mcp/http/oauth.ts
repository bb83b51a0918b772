import { createRemoteJWKSet, errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { ScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import type { Runtime } from '../../base/runtime.ts';
import type { OAuthSettings } from '../../policy/schema.ts';

/** Whom a verified token stands for, and until when. */
export interface TokenClaims {
  subject: string;
  application?: string;
  expiresAt: number;
}

/** By URL. Each keeps the keys that it has fetched. */
const createKeySets = (): LRUCache<string, JWTVerifyGetKey> =>
  new LRUCache<string, JWTVerifyGetKey>({
    max: 8,
    memoMethod: (url) => createRemoteJWKSet(new URL(url), { timeoutDuration: limits.issuerMs }),
  });

/** Checks signature, issuer, audience and expiry. A key set holds public keys only, so `none` and HMAC never pass. */
export async function verifyToken(
  runtime: Runtime,
  token: string,
  settings: OAuthSettings,
  ownUrls: string[],
): Promise<TokenClaims> {
  let claims: JWTPayload;
  try {
    ({ payload: claims } = await jwtVerify(token, runtime.service(createKeySets).memo(settings.jwks_uri), {
      issuer: settings.issuer,
      audience: settings.audience ?? ownUrls,
      requiredClaims: ['exp', 'sub'],
      clockTolerance: limits.tokenSkewMs / SECOND,
    }));
  } catch (error) {
    throw new ScopeError('authentication_failed', describeFailure(error, settings.audience ?? ownUrls[0]!));
  }
  const application = claims.client_id ?? claims.azp;
  return {
    subject: claims.sub!,
    application: typeof application === 'string' ? application : undefined,
    expiresAt: claims.exp! * SECOND + limits.tokenSkewMs,
  };
}

/** In our own words, since the library's may quote the token. */
function describeFailure(error: unknown, audience: string): string {
  if (error instanceof errors.JWTExpired) return 'The token has expired. Get a new one.';
  if (error instanceof errors.JWTClaimValidationFailed) {
    const fix = error.claim === 'aud' ? `Get one for ${audience}.` : 'Get a new one from the configured issuer.';
    return `The token's "${error.claim}" claim is missing or wrong. ${fix}`;
  }
  const isIssuersFault =
    !(error instanceof errors.JOSEError) ||
    ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID'].includes(error.code);
  return isIssuersFault
    ? 'The keys of the issuer could not be fetched. Try again, or check "jwks_uri" in the permissions file.'
    : 'The token is not signed by a key of the configured issuer. Get a new one from it.';
}

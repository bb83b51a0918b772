import * as z from 'zod';
import { limits } from '../base/limits.ts';
import { capabilities } from './rule.ts';

const patterns = (meaning: string): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).default([]).describe(meaning);

const permissions = z.strictObject({
  read: patterns('Paths that the client may list, read and search.'),
  write: patterns('Paths that it may change. They must be readable too.'),
  execute: patterns('Folders where git may change the repository, and programs, named exactly, that may run.'),
  deny: patterns('Paths closed to this client, whatever is granted.'),
  unprotect: patterns('Paths freed from built-in protection.'),
  allow: z.array(z.enum(capabilities)).default([]).describe('What git and programs may do without a confirmation.'),
  env: z.array(z.string().min(1)).default([]).describe("More of the server's variables that programs get, by name."),
  exec_read: z
    .array(z.string().min(1))
    .default([])
    .describe("More folders that programs may read. A relative one starts at this file's folder."),
});

const client = z.strictObject({
  client_id: z.string().min(1).describe('The name that --client selects.'),
  permissions,
  api_key_sha256: z
    .string()
    .regex(/^[\da-f]{64}$/i, 'expected the 64 hex digits that `scopefs key` prints')
    .optional()
    .describe("SHA-256 digest of the client's API key, for HTTP."),
  oauth: z
    .strictObject({
      subject: z.string().min(1).describe("The token's `sub` claim."),
      application: z.string().min(1).optional().describe('Its `client_id` or `azp` claim. Without this, any.'),
    })
    .optional()
    .describe('The OAuth tokens that stand for this client, for HTTP.'),
  structured: z.boolean().optional().describe('Add outputSchema and structuredContent.'),
  max_reply_bytes: z.int().min(limits.smallestReplyBytes).optional().describe('Most text in one tool reply.'),
  rate_limit: z
    .strictObject({ per_minute: z.int().min(1) })
    .optional()
    .describe('Most calls in a minute.'),
});

/** Keys fetched in the clear could be anyone's. */
const trustedUrl = z
  .string()
  .regex(
    /^(https:\/\/|http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(\/|$))/,
    'expected an https URL, or an http one on loopback',
  )
  .refine((text) => URL.canParse(text), 'expected a URL');

const oauth = z.strictObject({
  issuer: trustedUrl.describe("The tokens' `iss` claim."),
  jwks_uri: trustedUrl.describe('Where the issuer publishes its keys.'),
  audience: z.string().min(1).optional().describe("The tokens' `aud` claim. Without this, the server's own URL."),
});

/** With one credential for two clients, their order in the file would decide the rights. */
function refuseSharedCredentials(clients: ClientEntry[], context: z.RefinementCtx): void {
  for (const key of ['api_key_sha256', 'oauth'] as const) {
    const credentials = clients.map((each) => JSON.stringify(key === 'oauth' ? each.oauth : each[key]?.toLowerCase()));
    const twin = credentials.findIndex((each, index) => each !== undefined && credentials.indexOf(each) < index);
    if (twin === -1) continue;
    const message = 'another client has the same one. Give each its own';
    context.addIssue({ code: 'custom', path: [twin, key], input: clients[twin]![key], message });
  }
}

export const permissionsFileSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1).describe('The format of this file.'),
  roots: z.array(z.string().min(1)).min(1).describe("The folders served. A relative one starts at this file's folder."),
  deny: patterns('Paths closed to every client.'),
  oauth: oauth.optional().describe('The issuer whose bearer tokens HTTP accepts.'),
  clients: z.array(client).min(1).superRefine(refuseSharedCredentials),
});

export type PermissionsData = z.output<typeof permissionsFileSchema>;
export type OAuthSettings = z.output<typeof oauth>;
export type ClientEntry = z.output<typeof client>;

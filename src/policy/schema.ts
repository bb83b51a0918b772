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
  allow: z.array(z.enum(capabilities)).default([]).describe('What git may do without a confirmation.'),
});

const client = z.strictObject({
  client_id: z.string().min(1).describe('The name that --client selects.'),
  permissions,
  api_key_sha256: z
    .string()
    .regex(/^[\da-f]{64}$/i, 'expected the 64 hex digits that `scopefs key` prints')
    .optional()
    .describe("SHA-256 digest of the client's API key, for HTTP."),
  structured: z.boolean().optional().describe('Add outputSchema and structuredContent.'),
  max_reply_bytes: z.int().min(limits.smallestReplyBytes).optional().describe('Most text in one tool reply.'),
  rate_limit: z
    .strictObject({ per_minute: z.int().min(1) })
    .optional()
    .describe('Most calls in a minute.'),
});

export const permissionsFileSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1).describe('The format of this file.'),
  roots: z.array(z.string().min(1)).min(1).describe("The folders served. A relative one starts at this file's folder."),
  deny: patterns('Paths closed to every client.'),
  clients: z.array(client).min(1),
});

export type PermissionsData = z.output<typeof permissionsFileSchema>;
export type ClientEntry = z.output<typeof client>;

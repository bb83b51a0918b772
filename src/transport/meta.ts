import { version } from '../base/installation.ts';
import { limits } from '../base/limits.ts';
import { listTools } from '../mcp/listing.ts';
import type { Access } from '../workspace/access.ts';
import { limits as workspaceLimits } from '../workspace/limits.ts';

/** The body of `/meta`: the server as one client sees it. */
export function describeServer(access: Access): Record<string, unknown> {
  return {
    name: 'scopefs',
    version,
    client: access.clientName,
    operations: listTools(access).map((tool) => tool.name),
    limits: {
      max_message_bytes: limits.messageBytes,
      max_reply_bytes: access.maxReplyBytes,
      requests_at_once: limits.requestsAtOnce,
      calls_per_minute: access.callsPerMinute ?? workspaceLimits.callsPerMinute,
    },
    roots: access.policy.roots.map((root) => root.path),
  };
}

import type { Environment } from '../system/environment.ts';
import type { Policy } from './policy.ts';
import type { Capability } from './rule.ts';

/** What a client is started with. It is plain data, so that it can be sent to the daemon. */
export interface Launch {
  cwd: string;
  /** What children get, and where programs are looked up. */
  environment: Environment;
  umask: number;
  roots: string[];
  permissions?: string;
  client?: string;
  readOnly: boolean;
  read: string[];
  deny: string[];
  unprotect: string[];
  exec: string[];
  allow: Capability[];
  structured: boolean;
  failFast: boolean;
  poll: boolean;
  maxReplyBytes?: number;
}

/** Who a client is and what it may do, as its flags and permissions file say now. */
export interface Access {
  /** The same in every launch of the same client. Undo ids and hook trust belong to it. */
  identity: string;
  /** For people: the `client_id`, or `local`. */
  clientName: string;
  policy: Policy;
  /** The absolute path of the permissions file. */
  file?: string;
  structured: boolean;
  maxReplyBytes: number;
  callsPerMinute?: number;
  warnings: string[];
}

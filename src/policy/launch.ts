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
  execRead: string[];
  env: string[];
  /** The values that `env`, or a permissions file, may name. */
  variables: Environment;
  allow: Capability[];
  structured: boolean;
  failFast: boolean;
  poll: boolean;
  askInBrowser?: boolean;
  maxReplyBytes?: number;
}

/** What a client's programs get beside its policy. */
export interface ProgramGrants {
  variables: Environment;
  /** Absolute. */
  readable: readonly string[];
  /** Each grant and each restriction as a line of text, for telling whether one set of rights holds another. */
  given: readonly string[];
  taken: readonly string[];
}

/** Who a client is and what it may do, as its flags and permissions file say now. */
export interface Access {
  /** The same in every launch of the same client. Undo ids and hook trust belong to it. */
  identity: string;
  /** For people: the `client_id`, or `local`. */
  clientName: string;
  policy: Policy;
  programs: ProgramGrants;
  /** The absolute path of the permissions file. */
  file?: string;
  structured: boolean;
  maxReplyBytes: number;
  callsPerMinute?: number;
  warnings: string[];
}

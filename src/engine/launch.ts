import type { Capability } from '../policy/rule.ts';
import type { Environment } from '../system/environment.ts';

/** What a client is started with. It is plain data, so that it can be sent to the daemon. */
export interface Launch {
  cwd: string;
  /** What children get, and where programs are looked up. */
  environment: Environment;
  umask: number;
  dirs: string[];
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

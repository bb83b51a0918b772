import type { ErrorCode } from '../base/errors.ts';
import type { Launch } from '../policy/launch.ts';

/** A port, and the launch that each HTTP client gets, but for its `client`. */
export interface HttpSettings {
  port: number;
  launch: Launch;
}

/** The first message on a connection. `report` and `stop` also go to the daemons of other versions: keep their shape. */
export type Opening =
  | { kind: 'attach'; launch: Launch; pid: number }
  | { kind: 'start'; http?: HttpSettings }
  | { kind: 'report' }
  | { kind: 'stop' };

export interface DaemonStatus {
  pid: number;
  version: string;
  on_demand: boolean;
  uptime_ms: number;
  memory: { resident_bytes: number; heap_bytes: number };
  url?: string;
  /** The file whose clients HTTP serves. */
  permissions?: string;
  /** The folder that it was started from. */
  installation?: string;
  clients: { client: string; transport: 'socket' | 'http'; pid?: number; roots: string[] }[];
  roots: { path: string; idle_ms: number; services: Record<string, unknown>[] }[];
}

/** The daemon's answer to an opening. */
export type Answer =
  | { kind: 'attached'; pid: number }
  | { kind: 'status'; status: DaemonStatus }
  | { kind: 'refused'; code: ErrorCode; message: string };

/** What passes beside the bytes of an attachment: the end of the front's input, its stderr and its exit status. */
export type Aside = { kind: 'end' } | { kind: 'warning'; text: string } | { kind: 'exit'; status: number };

/** On a named pipe, these come before the opening. */
export type Handshake = { kind: 'challenge'; nonce: string } | { kind: 'proof'; nonce?: string; proof: string };

export type Message = Handshake | Opening | Answer | Aside;

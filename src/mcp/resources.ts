import type { Server } from '@modelcontextprotocol/server';
import type { Session } from './session.ts';

export function registerResources(_server: Server, _session: Session): void {}

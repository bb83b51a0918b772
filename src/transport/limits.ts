import { DAY, MiB, MINUTE, SECOND, valuesOf, type LimitTable } from '../base/limits.ts';

export const limitTable = {
  httpRequests: [256, 'Open HTTP requests and streams of one client'],
  httpSessions: [64, 'HTTP sessions of one client; the least recently used is closed first'],
  httpIdleMs: [DAY, 'Time until an unused HTTP session, or an HTTP client with its cursors, is forgotten'],
  httpKeepAliveMs: [2 * MINUTE, 'Time that an HTTP connection is kept between requests'],
  httpBacklogBytes: [4 * MiB, 'Events unread on one HTTP stream, before it is closed'],
  issuerMs: [5 * SECOND, "Time to fetch an OAuth issuer's keys"],
  tokenSkewMs: [5 * SECOND, "Difference allowed between an OAuth issuer's clock and this machine's"],
  loggedRefusals: [60, 'Failed authentications that the audit log takes in a minute'],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);

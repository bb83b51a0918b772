/** Who did something, as the journal, the audit log and the approvals record it. */
export interface Named {
  client: string | null;
  host?: string;
}

/** The client's own name always shows, so a host cannot pass for another client, or for the user. */
export function labelOf({ client, host }: Named): string {
  return host === undefined ? (client ?? '-') : `${host} (${client})`;
}

/** Whether `--client` means this one. */
export function isNamed(named: Named, wanted: string | undefined): boolean {
  return wanted === undefined || [named.client, named.host, labelOf(named)].includes(wanted);
}

export interface Row {
  measure: string;
  ours: number;
  unit?: string;
  peer?: { name: string; value: number };
  /** The most that `ours / peer` may be or, with no peer, `ours` itself. */
  atMost?: number;
}

const figure = (value: number) => String(Number(value.toPrecision(3)));

export function heading(title: string) {
  console.log(`\n### ${title}\n\n| Measure | scopefs | Peer | Ratio | Target |\n|---|---|---|---|---|`);
}

/** Prints one row of a Markdown table. A ratio under 1 is in scopefs's favour. */
export function report({ measure, ours, unit = 'ms', peer, atMost }: Row) {
  const judged = peer ? ours / peer.value : ours;
  const target = atMost === undefined ? '' : `≤ ${figure(atMost)}, ${judged <= atMost ? 'met' : '**missed**'}`;
  const cells = [
    measure,
    `${figure(ours)} ${unit}`,
    peer ? `${peer.name} ${figure(peer.value)} ${unit}` : '',
    peer ? figure(judged) : '',
    target,
  ];
  console.log(`| ${cells.join(' | ')} |`);
}

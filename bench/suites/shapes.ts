// Trees of awkward shapes, built in scratch folders. BENCH_SHAPES=wide,deep picks some.
import fs from 'node:fs';
import { deep } from '../shapes/deep.ts';
import { history } from '../shapes/history.ts';
import { line } from '../shapes/line.ts';
import { monorepo } from '../shapes/monorepo.ts';
import { Peers, timeStep } from '../shapes/peers.ts';
import { rules } from '../shapes/rules.ts';
import type { Shape } from '../shapes/shape.ts';
import { wide } from '../shapes/wide.ts';
import { time } from '../support/measure.ts';
import { report, type Row } from '../support/report.ts';
import { residentMb, type RpcProcess } from '../support/rpc-process.ts';
import { scratchFolder, startReference, startScopefs } from '../support/servers.ts';

const shapes: Record<string, Shape> = { wide, deep, monorepo, line, history, rules };

/** Ten times the job, with room for a sort's logarithm and for noise. */
const mostGrowth = 15;

async function launch(start: () => Promise<RpcProcess>) {
  let server!: RpcProcess;
  const elapsed = await time(async () => (server = await start()).request('tools/list'));
  return { server, elapsed };
}

async function* rowsOf(shape: Shape, size: number): AsyncGenerator<Row> {
  const root = scratchFolder();
  const args = shape.build(root, size) ?? [root];
  const peers = size === shape.fullSize ? new Peers(root) : undefined;
  const reference = peers && (await launch(() => startReference(root)));
  await reference?.server.close();
  const { server, elapsed } = await launch(() => startScopefs(...args));
  try {
    yield { measure: 'launch', ours: elapsed, peer: reference && { name: 'reference', value: reference.elapsed } };
    const steps = shape.steps(root, size);
    let reply = '';
    for (const step of steps) {
      const previous = reply;
      const ours = await timeStep(step, async () => (reply = await step.run(server, previous)));
      if (!step.expected.test(reply)) throw new Error(`${step.measure}: no ${step.expected} in ${reply.slice(0, 500)}`);
      yield { measure: step.measure, ours, peer: await peers?.best(step) };
      if (step === steps.findLast((each) => each.peers?.fff)) peers?.stopFinder();
    }
    if (process.platform === 'linux')
      yield { measure: 'peak memory', ours: residentMb(server.child.pid!, 'VmHWM'), unit: 'MB' };
  } finally {
    peers?.close();
    await server.close();
    fs.rmSync(root, { recursive: true });
  }
}

export async function run() {
  for (const name of process.env.BENCH_SHAPES?.split(',') ?? Object.keys(shapes)) {
    const shape = shapes[name];
    if (!shape) throw new Error(`There is no shape "${name}". The shapes are: ${Object.keys(shapes).join(', ')}.`);
    console.log(`| **${shape.fullSize.toLocaleString('en')} ${shape.unit}** (× is the growth from a tenth) |||||`);
    const atATenth: number[] = [];
    for await (const row of rowsOf(shape, shape.fullSize / 10)) atATenth.push(row.ours);
    const growths: number[] = [];
    for await (const row of rowsOf(shape, shape.fullSize)) {
      const growth = row.ours / atATenth[growths.length]!;
      growths.push(growth);
      report({ ...row, measure: `${row.measure} (×${growth.toFixed(1)})`, atMost: row.peer && 0.5 });
    }
    report({ measure: 'worst growth', ours: Math.max(...growths), unit: '×', atMost: mostGrowth });
  }
}

// npm run bench -- [DIR] [--only SUITE]...   Runs each file of suites/ on DIR, which is only read.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { heading } from './support/report.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: 'string', multiple: true } },
});
const tree = fs.realpathSync(
  path.resolve(process.env.INIT_CWD ?? '.', positionals[0] ?? path.dirname(import.meta.dirname)),
);
const suites = fs.readdirSync(path.join(import.meta.dirname, 'suites')).map((file) => path.basename(file, '.ts'));
const unknown = values.only?.find((name) => !suites.includes(name));
if (unknown) throw new Error(`There is no suite "${unknown}". The suites are: ${suites.join(', ')}.`);

console.log(
  `Node ${process.version} on ${os.type()}, ${os.availableParallelism()} × ${os.cpus()[0]?.model}; tree: ${path.basename(tree)}`,
);
for (const name of values.only ?? suites) {
  heading(name);
  await (await import(`./suites/${name}.ts`)).run(tree);
}

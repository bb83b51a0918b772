// Holds the imports of src/ to the order of its layers: a folder may import only from those below it.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const layers = [
  ['cli'],
  ['daemon'],
  ['transport'],
  ['mcp'],
  ['tools'],
  ['workspace'],
  ['search', 'git'],
  ['watch'],
  ['files'],
  ['repo'],
  ['policy'],
  ['base'],
];
const source = path.resolve(process.argv[2] ?? 'src');
const depthOf = (folder) => layers.findIndex((layer) => layer.includes(folder));

const faults = [];
for (const file of readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'))) {
  const [folder] = file.split(path.sep);
  if (depthOf(folder) === -1) faults.push(`${file}: ${folder} is not a layer`);
  for (const [, specifier] of readFileSync(path.join(source, file), 'utf8').matchAll(
    /\b(?:from|import)\s*\(?\s*'(\.[^']*\.ts)'/g,
  )) {
    const [target] = path.join(path.dirname(file), specifier).split(path.sep);
    if (target !== folder && depthOf(target) <= depthOf(folder))
      faults.push(`${file}: ${folder} may not import ${specifier}`);
  }
}
console.log(faults.join('\n') || 'Imports point down the layers.');
process.exitCode = faults.length > 0 ? 1 : 0;

// Holds the imports of src/ to the architecture: down the layers, in no cycle, and to the disk only through the guard.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** A folder may import only from those after it. */
const layers = 'cli daemon console mcp engine tools catalog journal content repo guard policy system base'.split(' ');

/** All that a tool, or the protocol's code, may import from the layers that touch the disk. These take checked paths. */
const doors = new RegExp(
  `^(${[
    'catalog/(selection|selected|glob-candidates|root-changes|catalog|change|index/(content-index|document-gaps|grams|shard|signatures))',
    'journal/(transaction|history|entry|move-steps|across-devices|since|rewind)',
    'content/(chunks|codec|diff|documents|formats/index|outline/(definition|indentation|languages|outlines|shapes)|lines|odd-cases|version)',
    'guard/(spelling|programs|tree-judge)',
    'system/(platform|installation)',
  ].join('|')})\\.ts$`,
);

/** Git, ripgrep and programs read the disk by themselves, so the code that judges their work looks past the guard too. */
const pastTheGuard = {
  'tools/git/':
    /^(repo\/|journal\/(checkpoint|git-work|scan)|system\/(real-path|git-files)|guard\/(git-directory|visibility)|catalog\/walk)/,
  'tools/execute/':
    /^(repo\/|journal\/(checkpoint|git-work|scan)|system\/(real-path|touched|files|xattrs)|guard\/(visibility|sandbox\/listings))/,
  'tools/edit/patch/index.ts': /^repo\/repository\.ts/,
  'tools/search/exact/ripgrep.ts': /^system\/process\.ts/,
};

const source = path.resolve(process.argv[2] ?? 'src');
const files = readdirSync(source, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => name.replaceAll(path.sep, '/'));
const layerOf = (file) => layers.indexOf(file.split('/')[0]);
const faults = [];
const graph = new Map();

for (const file of files) {
  const text = readFileSync(path.join(source, file), 'utf8');
  const importsIn = (code) =>
    Array.from(code.matchAll(/\b(?:from|import)\s*\(?\s*['"`](\.[^'"`]*\.ts)['"`]/g), ([, specifier]) =>
      path.posix.join(path.posix.dirname(file), specifier),
    );
  const [imports, values] = [importsIn(text), importsIn(text.replace(/^import type [^;]*;/gm, ''))];
  graph.set(file, imports);
  if (layerOf(file) === -1) faults.push(`${file} is in no layer`);
  // The linter sees imports and properties, but not these.
  if (
    !/^(system\/|base\/digest\.ts)/.test(file) &&
    /getBuiltinModule|createRequire|(?<![.#\w])require\((?!'iconv-lite'|\w+:)/.test(text)
  )
    faults.push(`${file} loads a module behind the linter's back`);
  for (const target of imports) {
    if (layerOf(target) < layerOf(file)) faults.push(`${file} may not import ${target}, which is in a layer above`);
    const isAllowed =
      !/^(tools|mcp)\//.test(file) ||
      !/^(catalog|journal|content|repo|guard|system)\//.test(target) ||
      doors.test(target) ||
      !values.includes(target) ||
      Object.entries(pastTheGuard).some(([start, allowed]) => file.startsWith(start) && allowed.test(target));
    if (!isAllowed) faults.push(`${file} may not import ${target}, which takes paths that the guard has not checked`);
  }
}

const finished = new Set();
function visit(file, trail) {
  if (trail.includes(file)) faults.push(`A cycle: ${[...trail.slice(trail.indexOf(file)), file].join(' > ')}`);
  else if (!finished.has(file)) {
    for (const target of graph.get(file) ?? []) visit(target, [...trail, file]);
    finished.add(file);
  }
}
for (const file of files) visit(file, []);

console.log(faults.join('\n') || 'Imports keep to the architecture.');
process.exitCode = faults.length > 0 ? 1 : 0;

// Bundles src/ into dist/: the launcher, the main bundle, the library, each worker, and the packages that load on first use.
import { build } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { buildPage } from './build-page.mjs';
import { writeLibraryTypes } from './library-types.mjs';
import { licenceNotices } from './licence-notices.mjs';

const project = path.dirname(import.meta.dirname);
const dist = path.join(project, 'dist');
const { engines, dependencies } = JSON.parse(readFileSync(path.join(project, 'package.json'), 'utf8'));
/** These find a program, an addon or WebAssembly beside themselves, so npm installs them. */
const installed = Object.keys(dependencies);

/** Each gets a file of its own, as does any package that is imported dynamically, so that a launch does not even parse it. */
const loadedOnFirstUse = ['iconv-lite', 'ignore', 'jose'];
const fileOf = (name) => `lib/${name.replace(/\W/g, '-')}`;

const common = {
  absWorkingDir: project,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  mainFields: ['module', 'main'],
  // Names are kept, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
  outdir: dist,
  outExtension: { '.js': '.cjs' },
};

const { resolve } = createRequire(import.meta.url);
/** Bundled from its ES module, a library whose only export is `default` would arrive as `default.default`. */
const asCommonJs = {
  minisearch: resolve('minisearch'),
  'markdown-it': resolve('markdown-it'),
  // Its ES module looks for its files by `import.meta`.
  '@embedpdf/pdfium': resolve('@embedpdf/pdfium'),
};

const usedLibraries = new Set();
const splitLibraries = {
  name: 'split-libraries',
  setup(builder) {
    builder.onResolve({ filter: /^node:child_process$/ }, ({ importer }) =>
      /node_modules.simple-git/.test(importer)
        ? { path: path.join(project, 'src/system/simple-git-spawn.ts') }
        : undefined,
    );
    builder.onResolve({ filter: /^[\w@]/ }, ({ path: name, kind, importer }) => {
      // simple-git stays in the bundle, to share its table of running children.
      const isSplit =
        (kind === 'dynamic-import' || loadedOnFirstUse.includes(name)) &&
        !/^(node:|simple-git$)/.test(name) &&
        !installed.includes(name);
      if (!isSplit || importer.startsWith(path.join(project, 'node_modules'))) return undefined;
      usedLibraries.add(name);
      return { path: `./${fileOf(name)}.cjs`, external: true };
    });
  },
};

/** Leaves out the project's files that are imported dynamically, but that a bundle never loads. */
const without = (isUnused) => ({
  name: 'without',
  setup(builder) {
    builder.onResolve({ filter: /^\.\// }, ({ kind, importer, path: name }) =>
      kind === 'dynamic-import' && isUnused(importer, name) ? { external: true } : undefined,
    );
  },
});
/** Documents are parsed in one worker alone, so the other bundles need the table of formats but not its readers. */
const withoutReaders = without((importer) => path.dirname(importer) === path.join(project, 'src/content/formats'));
const withoutCommands = without(
  (importer, name) => importer === path.join(project, 'src/cli/commands.ts') && name !== './serve.ts',
);
/** What the launcher runs, each with its further plugins. */
const launched = { main: [], serve: [withoutCommands] };

/** An import of `node:process` reads each property, and on Windows Node aborts on `title` if the console has none. */
const globalProcess = {
  name: 'global-process',
  setup(builder) {
    builder.onResolve({ filter: /^node:process$/ }, () => ({ path: 'process', namespace: 'global' }));
    builder.onLoad({ filter: /^process$/, namespace: 'global' }, () => ({ contents: 'export default process;' }));
  },
};

const ownCode = {
  ...common,
  plugins: [globalProcess, splitLibraries, withoutReaders],
  external: installed,
  define: { 'import.meta.dirname': '__dirname' },
  supported: { 'dynamic-import': false },
};

const oldestNode = engines.node.replace('>=', '');
const [oldestMajor, oldestMinor] = oldestNode.split('.');
/** Node 21 and the first releases of 22 have a higher number, but lack what 20 was given later. */
const launcherBanner = `#!/usr/bin/env node
"use strict";
var nodeVersion = process.versions.node.split(".");
if ((nodeVersion[0] - ${oldestMajor} || nodeVersion[1] - ${oldestMinor}) < 0 || !process.getBuiltinModule) {
  console.error("scopefs: This is Node " + process.versions.node + " (" + process.execPath + "), and scopefs needs ${oldestNode} or a later 20, or 22.12 or newer. " +
    "Install one from https://nodejs.org. If a host starts scopefs, run scopefs setup again with that Node.");
  process.exit(2);
}`;

/** Runs a short session in each era, and keeps what V8 compiled for it. */
function writeCodeCache(name) {
  const scratch = mkdtempSync(path.join(tmpdir(), 'scopefs-build-'));
  const root = path.join(scratch, 'root');
  mkdirSync(root);
  writeFileSync(path.join(root, 'a.txt'), 'a\n');
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const input = [
    ['server/discover', { _meta }],
    ['initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'build', version: '0' } }],
    ['tools/list', {}],
    ['tools/call', { name: 'read', arguments: { path: 'a.txt' } }],
    ['tools/call', { name: 'list', arguments: {} }],
  ].map(([method, params], id) => JSON.stringify({ jsonrpc: '2.0', id, method, params }));
  const env = { ...process.env, SCOPEFS_WRITE_CODE_CACHE: name, SCOPEFS_STATE_DIR: path.join(scratch, 'state') };
  execFileSync(process.execPath, [path.join(dist, 'scopefs.cjs'), root], { input: input.join('\n'), env });
  rmSync(scratch, { recursive: true });
}

/** Text that other readers took from a document is not to be used. */
function writeReadersVersion() {
  const hash = createHash('sha256');
  for (const file of ['documents.worker.cjs', ...readdirSync(path.join(dist, 'lib')).map((name) => `lib/${name}`)])
    hash.update(readFileSync(path.join(dist, file)));
  writeFileSync(path.join(dist, 'readers.version'), hash.digest('hex').slice(0, 16));
}

rmSync(dist, { recursive: true, force: true });
const workers = readdirSync(path.join(project, 'src'), { recursive: true }).filter((file) =>
  file.endsWith('.worker.ts'),
);
const results = await Promise.all([
  ...Object.entries(launched).map(([name, plugins]) =>
    build({
      ...ownCode,
      plugins: [...ownCode.plugins, ...plugins],
      entryPoints: { [name]: 'src/cli/main.ts' },
      banner: { js: '(function (require, __dirname) {' },
      footer: { js: '})' },
    }),
  ),
  build({ ...ownCode, entryPoints: { library: 'src/engine/library.ts' } }),
  // An old Node must be able to parse the whole launcher, or it would never get to the banner.
  build({
    ...ownCode,
    target: 'node10',
    entryPoints: { scopefs: 'src/cli/launcher.ts' },
    banner: { js: launcherBanner },
  }),
  ...workers.map((file) =>
    build({
      ...ownCode,
      ...(file.endsWith('documents.worker.ts') && { plugins: [splitLibraries] }),
      entryPoints: { [path.basename(file, '.ts')]: path.join('src', file) },
    }),
  ),
]);
results.push(
  await build({
    ...common,
    entryPoints: [...usedLibraries].map((name) => ({ in: asCommonJs[name] ?? name, out: fileOf(name) })),
  }),
);

// esbuild escapes all but what is in a regex. Plain ASCII is the quickest for the launcher to read.
const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
for (const file of Object.keys(launched).map((name) => path.join(dist, `${name}.cjs`)))
  writeFileSync(file, readFileSync(file, 'utf8').replace(/[\x80-\uffff]/g, escape));

for (const file of ['@embedpdf/pdfium/pdfium.wasm', '@silvia-odwyer/photon-node/photon_rs_bg.wasm'])
  cpSync(resolve(file), path.join(dist, 'lib', path.basename(file)));
writeReadersVersion();
const grammars = 'typescript tsx javascript python go rust java cpp c-sharp ruby php bash'.split(' ');
for (const file of ['tree-sitter.wasm', ...grammars.map((name) => `tree-sitter-${name}.wasm`)])
  cpSync(path.join(project, 'node_modules/@vscode/tree-sitter-wasm/wasm', file), path.join(dist, 'grammars', file));
results.push(...(await buildPage(project, dist)));
const bundled = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync(path.join(dist, 'THIRD-PARTY-NOTICES.txt'), licenceNotices(bundled, project));
chmodSync(path.join(dist, 'scopefs.cjs'), 0o755);
Object.keys(launched).forEach(writeCodeCache);
await writeLibraryTypes(project);

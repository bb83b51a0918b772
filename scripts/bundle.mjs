// Makes an extension for Claude Desktop for each system: npm run bundle [-- SYSTEM... --out FOLDER]
import { packExtension } from '@anthropic-ai/mcpb';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { entryPoint, manifestFor } from './bundle-manifest.mjs';

const project = path.dirname(import.meta.dirname);
const packageJson = JSON.parse(readFileSync(path.join(project, 'package.json'), 'utf8'));
const titles = { darwin: 'macos', win32: 'windows', linux: 'linux' };
/** A manifest can name a system but not a processor, so each bundle serves both. */
const processors = ['x64', 'arm64'];
/** The library and its types, and the code cache of this Node. */
const notNeeded = /^library\.|\.cache$/;

function fail(message) {
  console.error(message);
  process.exit(2);
}

/** Has npm install the locked packages of another machine, which also checks their digests. */
function addPackages(folder, scratch, os, cpu) {
  const prefix = path.join(scratch, cpu);
  for (const name of ['package.json', 'package-lock.json']) cpSync(path.join(project, name), path.join(prefix, name));
  const quiet = ['--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error'];
  const machine = [`--os=${os}`, `--cpu=${cpu}`, '--libc=glibc'];
  const args = ['ci', '--omit=dev', '--include=optional', `--prefix=${prefix}`, ...machine, ...quiet];
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: ['ignore', 'ignore', 'inherit'] });
  if (!statSync(path.join(prefix, `node_modules/@vscode/ripgrep-${os}-${cpu}`), { throwIfNoEntry: false }))
    throw new Error(`npm left out ripgrep for ${os}-${cpu}. It needs the network, and npm 10 or later.`);
  cpSync(path.join(prefix, 'node_modules'), path.join(folder, 'node_modules'), {
    recursive: true,
    filter: (file) => !path.basename(file).startsWith('.'),
  });
}

async function bundle(system, outputPath) {
  const scratch = mkdtempSync(path.join(tmpdir(), 'scopefs-bundle-'));
  const folder = path.join(scratch, 'bundle');
  try {
    mkdirSync(folder);
    const filter = (file) => !notNeeded.test(path.basename(file));
    for (const name of ['dist', 'LICENSE'])
      cpSync(path.join(project, name), path.join(folder, name), { recursive: true, filter });
    cpSync(path.join(import.meta.dirname, 'bundle-entry.mjs'), path.join(folder, entryPoint));
    for (const cpu of processors) addPackages(folder, scratch, system, cpu);
    writeFileSync(path.join(folder, 'manifest.json'), JSON.stringify(manifestFor(system, packageJson), null, 2));
    // It runs the official validator first, which prints what it finds.
    if (!(await packExtension({ extensionPath: folder, outputPath, silent: true })))
      throw new Error(`${outputPath} could not be packed.`);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { out: { type: 'string' } } });
if (!process.env.npm_execpath) fail('Run this as: npm run bundle');
const unknown = positionals.find((title) => !Object.values(titles).includes(title));
if (unknown !== undefined) fail(`There is no system "${unknown}". Name any of ${Object.values(titles).join(', ')}.`);

for (const [system, title] of Object.entries(titles)) {
  if (positionals.length > 0 && !positionals.includes(title)) continue;
  const file = path.resolve(values.out ?? 'dist-bundles', `${packageJson.name}-${packageJson.version}-${title}.mcpb`);
  await bundle(system, file);
  console.log(`${file} (${(statSync(file).size / 1e6).toFixed(1)} MB)`);
}

// node scripts/conformance.mjs   Runs the official MCP conformance scenarios that need no fixture tools against the
// built server. The suite needs Node 22 or later, and is installed in a scratch folder. It cannot send a credential,
// so a proxy on loopback adds one.
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream';

const suite = '@modelcontextprotocol/conformance@0.2.0-alpha.12';
const inBothEras = [
  'tools-list',
  'resources-list',
  'prompts-list',
  'dns-rebinding-protection',
  'server-sse-multiple-streams',
];
const scenarios = {
  '2025-11-25': ['server-initialize', 'server-session-lifecycle', 'ping', ...inBothEras],
  '2026-07-28': ['server-stateless', 'http-header-validation', 'sep-2164-resource-not-found', 'caching', ...inBothEras],
};

/** Checks that call tools which only the suite's own fixture server has. */
const needsFixture = new Set([
  'sep-2575-server-rejects-undeclared-capability',
  'sep-2575-missing-capability-http-400',
  'sep-2575-http-server-no-independent-requests-on-stream',
  'sep-2575-server-no-log-without-loglevel',
  'sep-2575-server-sends-tools-list-changed-on-subscription',
]);

if (Number.parseInt(process.versions.node) < 22) throw new Error('The conformance suite needs Node 22 or later.');

const scratch = mkdtempSync(path.join(tmpdir(), 'scopefs-conformance-'));
const executable = path.join(import.meta.dirname, '../dist/scopefs.cjs');
const env = { ...process.env, SCOPEFS_STATE_DIR: path.join(scratch, 'state') };
const scopefs = (...args) => JSON.parse(execFileSync(process.execPath, [executable, ...args, '--json'], { env }));

function startServer() {
  const { key, ...entry } = scopefs('key', 'conformance');
  const file = path.join(scratch, 'permissions.json');
  const permissions = { read: ['/*'], write: ['/*'], execute: ['/*'] };
  mkdirSync(path.join(scratch, 'root'));
  writeFileSync(path.join(scratch, 'root', 'a.txt'), 'a\n');
  writeFileSync(file, JSON.stringify({ version: 1, roots: ['root'], clients: [{ ...entry, permissions }] }));
  return { key, url: scopefs('daemon', 'start', '--http', '0', '--permissions', file).url };
}

/** Passes every header on as it came, Host included, so that the server's own checks are what is tested. */
async function startProxy({ key, url }) {
  const proxy = http.createServer((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${key}` };
    const upstream = http.request(url, { method: request.method, headers }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, response, () => {});
    });
    request.pipe(upstream).on('error', () => response.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

async function checksOf(url, revision, scenario) {
  const output = mkdtempSync(path.join(scratch, 'results-'));
  const program = path.join(scratch, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
  const args = ['server', '--url', url, '--spec-version', revision, '--scenario', scenario, '--output-dir', output];
  await new Promise((resolve) => execFile(process.execPath, [program, ...args], resolve));
  return readdirSync(output).flatMap((run) => JSON.parse(readFileSync(path.join(output, run, 'checks.json'), 'utf8')));
}

try {
  execFileSync('npm', ['install', '--silent', '--ignore-scripts', `--prefix=${scratch}`, suite], { stdio: 'inherit' });
  const url = await startProxy(startServer());
  for (const [revision, names] of Object.entries(scenarios)) {
    for (const scenario of names) {
      const checks = await checksOf(url, revision, scenario);
      const passed = checks.filter((check) => check.status === 'SUCCESS');
      const notPassed = checks.filter((check) => ['FAILURE', 'WARNING'].includes(check.status));
      const failed = notPassed.filter((check) => !needsFixture.has(check.id));
      console.log(
        `${revision} ${scenario}: ${passed.length} passed, ${failed.length} failed, ${notPassed.length - failed.length} need fixtures`,
      );
      for (const check of failed) console.log(`  ${check.id}: ${check.errorMessage ?? check.description}`);
      if (failed.length > 0 || passed.length === 0) process.exitCode = 1;
    }
  }
} finally {
  scopefs('daemon', 'stop');
  rmSync(scratch, { recursive: true });
}

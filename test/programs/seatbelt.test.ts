import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { seatbeltWrapper } from '../../src/system/sandbox/seatbelt.ts';
import { Sandbox } from '../support/sandbox.ts';
import { script } from './support.ts';

// Seatbelt itself is not run here. A script stands in for sandbox-exec, keeps the profile and runs the rest.
test("sandbox-exec is given the scope, and the caller's words only as arguments", async () => {
  const sandbox = new Sandbox({ "it's/[id]/.env": '' });
  const standIn = script(
    sandbox,
    '../exec',
    `printf %s "$2" > ${sandbox.base}/profile; echo "outside:$A"; shift 2; exec "$@"`,
  );
  const [cwd, hidden] = [sandbox.path("it's"), sandbox.path("it's/[id]/.env")];
  const { program, args, environment } = (await seatbeltWrapper())(
    {
      network: true,
      mounts: [
        { path: sandbox.root, reach: 'write', isFolder: true },
        { path: hidden, reach: 'hidden', isFolder: false },
      ],
    },
    { program: '/bin/sh', args: ['-c', 'echo "$A|$0|$PWD"', "$(id)'"], cwd, environment: { A: '`id`' } },
  );
  const swapped = args.map((each) => each.replace('/usr/bin/sandbox-exec', standIn));
  expect(execFileSync(program, swapped, { env: environment, encoding: 'utf8' })).toBe(
    `outside:\n\`id\`|$(id)'|${cwd}\n`,
  );
  const profile = sandbox.read('../profile');
  expect(profile).toContain(`(allow file-write*\n  (subpath "${sandbox.root}")`);
  expect(profile).toContain(`(deny file-read*\n  (subpath "/")\n  (subpath "${hidden}")`);
  expect(profile).toContain('(allow network-outbound (remote ip "*:*")');
  expect(profile).not.toContain('(allow network*)');
});

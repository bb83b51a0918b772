// A program on the machine's network also shares its abstract Unix sockets (X11, some D-Bus), which no mount hides.
import { arch } from 'node:os';

/** From the kernel's system call tables, and <linux/audit.h>. */
const calls = {
  x64: { audit: 0xc000003e, prctl: 157, socket: 41, socketpair: 53 },
  arm64: { audit: 0xc00000b7, prctl: 167, socket: 198, socketpair: 199 },
}[arch() as 'x64' | 'arm64'];

export const knowsSystemCalls: boolean = calls !== undefined;

/**
 * Arguments that make perl close the abstract sockets of all other processes with Landlock (Linux 6.12), and then run
 * the rest of its arguments. Node cannot make the calls: PR_SET_NO_NEW_PRIVS, landlock_create_ruleset with only
 * LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET, and landlock_restrict_self.
 */
export function landlockArguments(): string[] {
  const script = `$rules = pack 'Q3', 0, 0, 1;
syscall(${calls.prctl}, 38, 1, 0, 0, 0) == 0 && ($fd = syscall 444, $rules, 24, 0) >= 0 && syscall(446, $fd, 0) == 0
  and exec { $ARGV[0] } @ARGV;
die "Landlock: $!\\n"`;
  return ['-e', script, '--'];
}

/**
 * Where there is no Landlock: a seccomp filter, which cannot see an address and so refuses every Unix socket but a
 * connected pair. io_uring and another architecture's calls would get around it, so they are refused too.
 */
export function unixSocketFilter(): Buffer {
  const [load, and, ifEqual, ifAtLeast, answer] = [0x20, 0x54, 0x15, 0x35, 0x06];
  const [allow, refuse] = [0x7fff0000, 0x00050001];
  const [x32, ioUringSetup, unix, stream, packets] = [0x40000000, 425, 1, 1, 5];
  // Each is an operation, its value, and how many to skip if it holds and if not.
  const program = [
    [load, 4],
    [ifEqual, calls.audit, 0, 11],
    [load, 0],
    [ifAtLeast, x32, 9, 0],
    [ifEqual, ioUringSetup, 8, 0],
    [ifEqual, calls.socket, 0, 2],
    [load, 16],
    [ifEqual, unix, 5, 6],
    [ifEqual, calls.socketpair, 0, 5],
    [load, 24],
    [and, 0xf],
    [ifEqual, stream, 2, 0],
    [ifEqual, packets, 1, 0],
    [answer, refuse],
    [answer, allow],
  ];
  const bytes = Buffer.alloc(program.length * 8);
  program.forEach(([operation, value, yes = 0, no = 0], index) => {
    bytes.writeUInt32LE(operation! | (yes << 16) | (no << 24), index * 8);
    bytes.writeUInt32LE(value!, index * 8 + 4);
  });
  return bytes;
}

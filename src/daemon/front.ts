import type { Readable, Writable } from 'node:stream';
import type { Warn } from '../base/runtime.ts';
import type { Launch } from '../policy/launch.ts';
import { askOwnDaemon } from './ask.ts';
import { logFile } from './directory.ts';

/** Attaches to the daemon, and passes bytes both ways without looking at them. Gives the exit status. */
export async function runFront(launch: Launch, input: Readable, output: Writable, warn: Warn): Promise<number> {
  let status: number | undefined;
  const { channel, answer } = await askOwnDaemon<'attached'>({ kind: 'attach', launch, pid: process.pid }, (aside) => {
    if (aside.kind === 'warning') warn(aside.text);
    if (aside.kind === 'exit') status = aside.status;
  });
  const { socket } = channel;

  channel.onBytes = (bytes) => output.write(bytes) || socket.pause();
  output.on('drain', () => socket.resume());
  output.on('error', () => {
    // As on plain stdio, a reader that has gone is no failure.
    status ??= 0;
    socket.destroy();
  });

  const endInput = (): void => channel.send({ kind: 'end' });
  input.on('data', (bytes: Buffer) => channel.sendBytes(bytes) || input.pause());
  input.on('end', endInput).on('error', endInput);
  socket.on('drain', () => input.resume());

  await channel.closed;
  if (status !== undefined) return status;
  warn(
    `The daemon (pid ${answer.pid}) died. Unanswered calls may or may not have run, and none is sent again. See ${logFile()}, and restart this server.`,
  );
  return 1;
}

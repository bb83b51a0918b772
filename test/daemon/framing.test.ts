import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Channel } from '../../src/daemon/channel.ts';
import { LineSplitter } from '../../src/mcp/stdio/line-splitter.ts';
import { parseLine } from '../../src/mcp/stdio/parse-line.ts';

const seeded = { seed: 11, numRuns: 500 };
const cuts = fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 });

function* chunksOf(bytes: Buffer, sizes: number[]) {
  for (let at = 0, turn = 0; at < bytes.length; turn++) yield bytes.subarray(at, (at += sizes[turn % sizes.length]!));
}

function split(bytes: Buffer, sizes: number[], maxBytes: number) {
  const lines: unknown[] = [];
  const splitter = new LineSplitter(maxBytes, (line) => lines.push(line));
  for (const chunk of chunksOf(bytes, sizes)) splitter.push(chunk);
  splitter.end();
  return lines;
}

test('lines are the same wherever the chunks are cut, and of a long one the two ends are kept', () => {
  const line = fc
    .uint8Array({ maxLength: 900, size: 'max' })
    .map((bytes) => Buffer.from(bytes.filter((byte) => byte !== 0x0a)));
  fc.assert(
    fc.property(fc.array(line), line, cuts, (ended, last, sizes) => {
      const bytes = Buffer.concat([...ended.flatMap((each) => [each, Buffer.from('\n')]), last]);
      const expected = [...ended, ...(last.length > 0 ? [last] : [])].map((each) =>
        each.length <= 500 ? each : { head: each.subarray(0, 256), tail: each.subarray(-256) },
      );
      expect(JSON.stringify(split(bytes, sizes, 500))).toBe(JSON.stringify(expected));
    }),
    { ...seeded, numRuns: 200 },
  );
});

test.each([
  [{ jsonrpc: '2.0', id: 7, method: 'tools/call', params: { id: 1, text: 'x'.repeat(900) } }, 7],
  [{ method: 'tools/call', params: { text: 'x'.repeat(900), id: 1 }, jsonrpc: '2.0', id: 'last' }, 'last'],
  [{ method: 'tools/call', params: { id: 1, text: 'x'.repeat(900), more: { a: 1, id: 2 } } }, undefined],
])("a long line is refused under its own id, and never an argument's", (message, id) => {
  const [line] = split(Buffer.from(JSON.stringify(message)), [100], 500);
  expect((parseLine(line as any) as any).rejection.id).toBe(id);
});

test("the daemon's frames arrive whole and in order, wherever the chunks are cut", () => {
  const frame = fc.oneof(
    fc.uint8Array({ maxLength: 600, size: 'max' }).map((bytes) => Buffer.from(bytes)),
    fc.string({ unit: 'grapheme' }).map((text) => ({ kind: 'warning' as const, text })),
  );
  fc.assert(
    fc.property(fc.array(frame), cuts, (frames, sizes) => {
      const written: Buffer[] = [];
      const wire = Object.assign(new PassThrough(), { write: (bytes: Buffer) => written.push(bytes) });
      const channel = new Channel(wire as any);
      for (const each of frames) {
        if (Buffer.isBuffer(each)) channel.sendBytes(each);
        else channel.send(each);
      }
      const received: unknown[] = [];
      channel.onBytes = channel.onMessage = (each: unknown) => received.push(each);
      for (const chunk of chunksOf(Buffer.concat(written), sizes)) wire.emit('data', chunk);
      expect(JSON.stringify(received)).toBe(JSON.stringify(frames));
    }),
    seeded,
  );
});

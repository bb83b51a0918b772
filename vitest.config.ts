import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Tests mostly wait for child processes, so more of them than there are cores still pays.
    maxWorkers: 3,
    // The state under test lives in child processes, so files can share a worker and its imports.
    isolate: false,
    // Starting a process and opening a file cost several times more on macOS and Windows.
    testTimeout: process.platform === 'linux' ? 60_000 : 180_000,
    hookTimeout: 60_000,
    globalSetup: 'test/programs/announce.ts',
    projects: [
      { extends: true, test: { name: 'stdio', include: ['test/**/*.test.ts'] } },
      {
        extends: true,
        test: { name: 'daemon', include: ['test/{protocol,tools}/**/*.test.ts'], env: { TEST_VIA_DAEMON: '1' } },
      },
      // The logic of the other systems, on this one's kernel.
      ...(process.platform === 'linux' ? ['darwin', 'win32'] : []).map((name) => ({
        extends: true as const,
        test: {
          name,
          include: ['test/{tools,platform}/**/*.test.ts', 'test/files/rollback.test.ts'],
          env: { TEST_PLATFORM: name },
        },
      })),
    ],
  },
});

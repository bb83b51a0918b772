import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../src/base/limits.ts';
import { catalogOf } from '../../src/catalog/catalog.ts';
import { openWorkspace } from '../support/engine.ts';
import { Sandbox } from '../support/sandbox.ts';
import { eventually } from './support.ts';

test('a sweep finds a write that the kernel did not report', async () => {
  const sandbox = new Sandbox({ 'src/a': '1' });
  const catalog = catalogOf((await openWorkspace(sandbox)).root);
  const changed: string[] = [];
  catalog.onChange(({ type, path }) => changed.push(`${type} ${path}`));
  const { files } = await catalog.fresh();

  fs.linkSync(sandbox.path('src/a'), sandbox.path('../other name'));
  sandbox.write({ '../other name': '22' });
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + limits.sweepMs);
  onTestFinished(() => clock.mockRestore());
  await eventually(async () => {
    expect((await catalog.fresh()).files).toBe(files);
    expect(changed).toEqual(['modified src/a']);
  });
});

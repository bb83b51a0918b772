// Bundles the console's page into dist/page/.
import { build } from 'esbuild';
import path from 'node:path';

/** Gives esbuild's results, for the licence notices. */
export async function buildPage(project, dist) {
  const page = (name) => path.join('src/console/page', name);
  const result = await build({
    absWorkingDir: project,
    entryPoints: [
      { in: page('main.ts'), out: 'page' },
      { in: page('styles/index.css'), out: 'page' },
      { in: page('index.html'), out: 'index' },
      { in: page('icon.svg'), out: 'icon' },
    ],
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    format: 'esm',
    target: ['chrome123', 'firefox120', 'safari17.5'],
    minify: true,
    metafile: true,
    logLevel: 'warning',
    outdir: path.join(dist, 'page'),
  });
  return [result];
}

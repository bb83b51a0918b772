import type { Node, Parser } from '@vscode/tree-sitter-wasm';
import { lazy } from '../../base/lazy.ts';
import { builtFile } from '../../system/installation.ts';
import { lineNumberAt } from '../lines.ts';
import { nest, type Outline } from './definition.ts';
import { grammars } from './grammars.ts';
import type { Language } from './languages.ts';
import { definitionOf } from './extent.ts';
import { overlooked } from './overlooked.ts';
import { headingsOf, sectionsOf } from './headings.ts';

export interface OutlineJob {
  language: Language | 'document';
  text: string;
}

const treeSitter = lazy(async () => {
  const library = await import('@vscode/tree-sitter-wasm');
  await library.Parser.init({ locateFile: () => builtFile('grammars/tree-sitter.wasm') });
  return library;
});

const parsers = new Map<Language, Promise<Parser>>();

async function makeParser(language: Language): Promise<Parser> {
  const library = await treeSitter();
  return new library.Parser().setLanguage(
    await library.Language.load(builtFile(`grammars/tree-sitter-${language}.wasm`)),
  );
}

/** It takes long for a large file, and its memory is never given back, so it belongs in a worker. */
export async function parseOutline({ language, text }: OutlineJob): Promise<Outline> {
  const lines = text === '' ? 0 : lineNumberAt(text, text.length - 1);
  if (language === 'document') return { definitions: sectionsOf(text, lines), lines };
  if (language === 'markdown') return { definitions: await headingsOf(text, lines), lines };
  if (!parsers.has(language)) parsers.set(language, makeParser(language));
  const tree = (await parsers.get(language)!).parse(text)!;
  try {
    const [root, grammar] = [tree.rootNode, grammars[language]];
    const found = root.descendantsOfType(Object.keys(grammar)).flatMap((node) => {
      const defined = node!.isNamed ? grammar[node!.type]!(node!) : undefined;
      return defined?.name ? [definitionOf(node!, defined, text)] : [];
    });
    const all = root.hasError ? found.concat(overlooked(root, found, text, language)) : found;
    const sorted = all.sort((a, b) => a.start - b.start || b.end - a.end);
    const definitions = nest(sorted, ({ start, end }) => [start, end]).map(
      ({ name, signature, depth, lead, first, last }) => ({ name, signature, depth, lead, first, last }),
    );
    return { definitions, lines, firstError: firstErrorIn(root) };
  } finally {
    tree.delete();
  }
}

function firstErrorIn(root: Node): number | undefined {
  if (!root.hasError) return undefined;
  let node = root;
  for (let inner; (inner = node.children.find((child) => child!.hasError));) node = inner;
  return node.startPosition.row + 1;
}

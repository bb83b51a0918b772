import path from 'node:path';

/** Each language that has an outline, and its extensions. But for Markdown, the name is that of a tree-sitter grammar. */
const extensions = {
  typescript: 'ts mts cts',
  tsx: 'tsx',
  javascript: 'js mjs cjs jsx',
  python: 'py pyi pyw',
  go: 'go',
  rust: 'rs',
  java: 'java',
  cpp: 'c h cc cpp cxx c++ hh hpp hxx h++ inl ipp tcc cu cuh ino',
  'c-sharp': 'cs',
  ruby: 'rb rake gemspec ru',
  php: 'php phtml',
  bash: 'sh bash zsh ksh',
  markdown: 'md markdown mdx',
} as const;

export type Language = keyof typeof extensions;

export const languageNames =
  'TypeScript, JavaScript, Python, Go, Rust, Java, C, C++, C#, Ruby, PHP, shell and Markdown';

const byExtension = new Map(
  Object.entries(extensions).flatMap(([language, all]) =>
    all.split(' ').map((each) => [`.${each}`, language as Language]),
  ),
);

const interpreters: Record<string, Language> = {
  sh: 'bash',
  python: 'python',
  node: 'javascript',
  ruby: 'ruby',
  php: 'php',
};

/** By a file's name, or by the `#!` line that its text starts with. */
export function languageOf(file: string, text = ''): Language | undefined {
  const [, interpreter = ''] =
    /^#!.*[/ ](?:ba|z|k|da|a)?(sh|python|node|ruby|php)[\d.]*(?:\s|$)/.exec(text.slice(0, 100)) ?? [];
  return byExtension.get(path.extname(file).toLowerCase()) ?? interpreters[interpreter];
}

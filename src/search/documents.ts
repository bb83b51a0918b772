// Documents are not built yet: until they are, every file is searched as text.
export const documentKindOf = (_file: string, _start?: Buffer): 'pdf' | 'docx' | undefined => undefined;
export const documentPages = (_kind: string, _bytes: Buffer, _signal: AbortSignal): Promise<string[]> =>
  Promise.resolve([]);

/** Loaded when the first child is started, which spares each launch a few milliseconds. */
export const childProcess = (): typeof import('node:child_process') => process.getBuiltinModule('node:child_process');

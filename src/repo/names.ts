/**
 * Whether a name that git gave may have lost bytes, since its output is read as UTF-8. Such a name leads neither to the
 * file on the disk nor, handed back to git, to the same path, ref or setting.
 */
export function isMisnamed(name: string): boolean {
  return name.includes('\ufffd');
}

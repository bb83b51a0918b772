/** How the content decides for a name that is only sometimes a secret's. */
export type SecretKind = 'key' | 'config' | 'env';

const publicBlock =
  /-----BEGIN ((?:TRUSTED |NEW |X509 )?CERTIFICATE(?: REQUEST)?|X509 CRL|(?:RSA |PGP )?PUBLIC KEY(?: BLOCK)?|(?:DH|EC) PARAMETERS)-----/g;

/** A value that is written out under a telling name, in a URL, or in the form of a well-known token. */
const credential = new RegExp(
  [
    String.raw`(?:token|secret|key|pass(?:w\w*|phrase)?|pwd|auth\w*|credential|\bpat|_pat|dsn)s?\\?["']?\s*[:=,>]\s*(?:\[\s*(?=["']))?\\?["']?(?!(?:Bearer )?\$|true|false|null)[^\s"'{[,<]{4}`,
    String.raw`://[^\s/:@"]*:(?!\$)[^\s/@"]+@`,
    String.raw`\b(?:gh[pousr]_|github_pat_|glpat-|sk[-_]|xox[a-z]-|AKIA|AIza|eyJ)[\w-]{12}`,
    String.raw`(?<![\w/.-])(?=[a-z_-]*\d)(?=[\d_-]*[a-z])[\w-]{32}`,
  ].join('|'),
  'i',
);

/** Whether a file's content may hold a secret. A key file does, unless it is plainly something else. */
export function looksSecret(bytes: Buffer, kind: SecretKind = 'key'): boolean {
  if (kind === 'env') return true;
  const text = bytes.toString('latin1');
  // In UTF-16 no pattern would match.
  if (kind === 'config') return text.includes('\0') || credential.test(text);
  // A Keynote presentation is a ZIP.
  if (text === '' || text.startsWith('PK\x03\x04')) return false;
  return !text.match(publicBlock) || /-----BEGIN|PRIVATE/.test(text.replace(publicBlock, ''));
}

import { formatBytes } from '../../base/text.ts';
import type { Page, ReaderOptions } from './format.ts';
import { htmlText } from './shared/html.ts';
import { oneLine } from './shared/prose.ts';

const shownHeaders = ['From', 'Sender', 'Reply-To', 'To', 'Cc', 'Bcc', 'Date', 'Subject'];

export async function* pages(bytes: Uint8Array, { note }: ReaderOptions): AsyncGenerator<Page> {
  const { default: PostalMime, decodeWords } = await import('postal-mime');
  const hasBom = bytes[0] === 0xef;
  const { headers, text, html, attachments } = await PostalMime.parse(hasBom ? bytes.subarray(3) : bytes);
  const lines = shownHeaders.flatMap((name) =>
    headers
      .filter(({ key }) => key === name.toLowerCase())
      .map(({ value }) => `${name}: ${oneLine(decodeWords(value))}`),
  );
  for (const { filename, mimeType, content } of attachments)
    lines.push(
      `Attachment: ${oneLine(filename ?? '(no name)')} (${mimeType}, ${formatBytes(Buffer.byteLength(content))})`,
    );
  note('Other headers are left out; `encoding: "utf-8"` gives the raw message.');
  if (attachments.length > 0) note('Attachments are named, but not read.');
  // The HTML is what people see. The plain form often loses tables, or only says to open the other.
  const body = (html && (await htmlText(html, note))) || (text ?? '').replace(/\r\n?/g, '\n');
  yield { text: `${lines.join('\n')}\n\n${body.trimEnd()}\n` };
}

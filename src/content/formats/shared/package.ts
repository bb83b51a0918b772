import path from 'node:path';
import { notSupported, unlessFailing } from '../../../base/errors.ts';
import { type Codec, codecFor } from '../../codec.ts';
import { ZipArchive, type ZipMember } from '../zip-archive.ts';
import { damaged, hasPassword } from './refusals.ts';
import { type Consumers, parseXml, type XmlElement } from './xml.ts';

export interface Relationship {
  /** The last word of its address, such as `styles`. */
  type: string;
  /** A part's name, or an address outside the package. */
  target: string;
  /** If it is of a type that was asked for. */
  part?: Part;
}

export interface Part {
  member: ZipMember;
  codec: Codec;
  xml: string;
  root: XmlElement;
  relationships: Map<string, Relationship>;
}

/** The name of the member that a reference in the member `from` means. */
export function resolveName(from: string, reference: string): string {
  return path.posix.join(reference.startsWith('/') ? '/' : `/${path.posix.dirname(from)}`, reference).slice(1);
}

export function relatedParts({ relationships }: Part, type: string): Part[] {
  return [...relationships.values()].flatMap((each) => (each.type === type && each.part ? [each.part] : []));
}

const keyOf = (name: string): string => (unlessFailing(() => decodeURIComponent(name)) ?? name).toLowerCase();

/** A ZIP archive of XML parts: OOXML, OpenDocument or EPUB. */
export class Package {
  readonly #members: Map<string, ZipMember>;
  readonly #parts = new Map<string, Part>();

  private constructor(readonly archive: ZipArchive) {
    this.#members = new Map(archive.members.map((member) => [keyOf(member.name), member]));
  }

  static async open(data: Uint8Array): Promise<Package> {
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
    if (bytes.toString('hex', 0, 4) !== 'd0cf11e0') return new Package(await ZipArchive.open(bytes));
    // Office wraps an encrypted package in a compound file, which is also what its old formats are.
    if (bytes.includes('EncryptedPackage', 0, 'utf16le')) throw hasPassword();
    throw notSupported(
      'Despite its name, the file is in a format of Office 97-2003. Ask the user to save it again in the current format.',
    );
  }

  has(name: string): boolean {
    return this.#members.has(keyOf(name));
  }

  async text(name: string): Promise<Pick<Part, 'member' | 'codec' | 'xml'>> {
    const member = this.#members.get(keyOf(name));
    if (!member) throw damaged(`it lacks ${name}`);
    const bytes = await this.archive.read(member);
    const declared = /^<\?xml[^>]*encoding=["'](?!utf)([\w-]+)/i.exec(bytes.toString('latin1', 0, 100))?.[1];
    const codec = codecFor(bytes, declared);
    return { member, codec, xml: codec.decode(bytes.subarray(codec.bom.length)) };
  }

  async root(name: string, consumers?: Consumers): Promise<XmlElement> {
    return parseXml((await this.text(name)).xml, name, consumers);
  }

  /** An OOXML part, and with it all that it reaches through relationships of these types. */
  async part(name: string, types: readonly string[] = [], consumers?: Consumers): Promise<Part> {
    const known = this.#parts.get(name);
    if (known) return known;
    const text = await this.text(name);
    const root = await parseXml(text.xml, name, consumers);
    const part = { ...text, root, relationships: await this.relationships(name) };
    if (!consumers) this.#parts.set(name, part);
    for (const related of part.relationships.values())
      if (types.includes(related.type) && this.has(related.target))
        related.part = await this.part(related.target, types);
    return part;
  }

  /** The name of an OOXML package's main part. */
  async mainName(usual: string): Promise<string> {
    const main = [...(await this.relationships('')).values()].find(({ type }) => type === 'officeDocument');
    return main?.target ?? usual;
  }

  async relationships(name: string): Promise<Map<string, Relationship>> {
    const list = resolveName(name, `_rels/${path.posix.basename(name)}.rels`);
    const elements = this.has(list) ? (await this.root(list)).children() : [];
    return new Map(
      elements.map(({ attributes: { Id = '', Type = '', Target = '', TargetMode } }) => [
        Id,
        {
          type: path.posix.basename(Type),
          target: TargetMode === 'External' ? Target : resolveName(name, Target.replaceAll('\\', '/')),
        },
      ]),
    );
  }
}

import { isOn, type XmlElement } from './xml.ts';

/** In brackets, unless it is one number or one letter, or has them. */
const grouped = (text: string): string => (/^([\d.]+|.|\([^()]*\))$/u.test(text) ? text : `(${text})`);

/** An Office Math element on one line, as in `x=(-b±√(b^2-4ac))/(2a)`. */
export function equationOf(element: XmlElement): string {
  const all = (name: string, parent = element): string[] => parent.children(`m:${name}`).map(equationOf);
  // Each part is written once, or nested ones would take exponential time.
  const parts: Record<string, string> = {};
  const part = (name: string): string => (parts[name] ??= all(name).join(''));
  const properties = element.child(`${element.name}Pr`);
  const setting = (name: string, usual: string): string => properties?.value(`m:${name}`) ?? usual;
  const script = (sign: string, name: string): string => (part(name) ? sign + grouped(part(name)) : '');
  const scripts = (): string => script('_', 'sub') + script('^', 'sup');
  switch (element.name) {
    case 'm:t':
    case 'w:t':
      return element.text.replaceAll('\u2061', ' ');
    case 'w:del':
    case 'w:moveFrom':
      return '';
    case 'm:f':
      if (setting('type', '') === 'noBar') return `${part('num')}¦${part('den')}`;
      return ` ${grouped(part('num'))}/${grouped(part('den'))} `;
    case 'm:sSup':
    case 'm:sSub':
    case 'm:sSubSup':
      return `${/[-+/ ]/.test(part('e')) ? grouped(part('e')) : part('e')}${scripts()} `;
    case 'm:sPre':
      return ` ${scripts()} ${part('e')}`;
    case 'm:rad':
      return `${part('deg') ? `root(${part('deg')}, ${part('e')})` : `√${grouped(part('e'))}`} `;
    case 'm:nary':
      return `${setting('chr', '∫')}${scripts()} ${part('e')}`;
    case 'm:d':
      return setting('begChr', '(') + all('e').join(setting('sepChr', '|')) + setting('endChr', ')');
    case 'm:func':
      return `${part('fName')} ${grouped(part('e'))}`;
    case 'm:limLow':
      return `${part('e')}${script('_', 'lim')} `;
    case 'm:limUpp':
      return `${part('e')}${script('^', 'lim')} `;
    case 'm:acc':
      return grouped(part('e')) + setting('chr', '\u0302');
    case 'm:bar':
      return `${setting('pos', 'bot') === 'top' ? 'overline' : 'underline'}(${part('e')})`;
    case 'm:groupChr':
      return setting('chr', '⏟') + grouped(part('e'));
    case 'm:phant':
      return isOn(properties?.child('m:show')) === false ? '' : part('e');
    case 'm:m':
      return `[${element
        .children('m:mr')
        .map((row) => all('e', row).join(', '))
        .join('; ')}]`;
    case 'm:eqArr':
      return all('e').join('; ');
    case 'm:oMathPara':
      return all('oMath').join('; ');
    default:
      return element
        .children()
        .map(equationOf)
        .join('')
        .replace(/\s+/g, ' ')
        .replace(/ (?=[-+=),])|(?<=[-+=(]) /g, '')
        .replace(/^ | $/g, element.name === 'm:r' ? '$&' : '');
  }
}

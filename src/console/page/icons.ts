const shapes = {
  activity: 'M3 12h4l3-8 4 16 3-8h4',
  question: 'M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18ZM9.5 9.5a2.5 2.5 0 1 1 3.6 2.2c-.7.4-1.1.9-1.1 1.8M12 16.8v.1',
  lock: 'M6 11h12v9H6ZM8.5 11V8a3.5 3.5 0 0 1 7 0v3',
  status: 'M4 5h16v6H4ZM4 13h16v6H4ZM7.5 8h.1M7.5 16h.1',
  edit: 'M4 20l1-4L16 5l3 3L8 19ZM14 7l3 3',
  add: 'M12 5v14M5 12h14',
  move: 'M4 12h15M13 6l6 6-6 6',
  delete: 'M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13',
  git: 'M12 15a3 3 0 1 0 0-6 3 3 0 0 0 0 6ZM3 12h6M15 12h6',
  run: 'M5 7l5 5-5 5M12 18h7',
  undo: 'M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3',
  refused: 'M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18ZM5.7 5.7l12.6 12.6',
  folder: 'M3 6h6l2 2h10v11H3Z',
  file: 'M6 3h8l4 4v14H6ZM14 3v4h4',
  link: 'M7 17L17 7M9 7h8v8',
  chevron: 'M9 6l6 6-6 6',
  yes: 'M5 12.5l4.5 4.5L19 7.5',
  no: 'M6 6l12 12M18 6L6 18',
};

export type IconName = keyof typeof shapes;

const svg = 'http://www.w3.org/2000/svg';

/** It only adorns: the words beside it say the same. */
export function icon(name: IconName): SVGElement {
  const [picture, shape] = [document.createElementNS(svg, 'svg'), document.createElementNS(svg, 'path')];
  picture.setAttribute('viewBox', '0 0 24 24');
  picture.setAttribute('class', `icon ${name}-icon`);
  picture.setAttribute('aria-hidden', 'true');
  shape.setAttribute('d', shapes[name]);
  picture.append(shape);
  return picture;
}

import type { Overview } from '../protocol.ts';
import { h } from './dom.ts';

/** Set from the first overview, before anything is drawn. */
export const machine: Pick<Overview, 'home' | 'separator'> = { home: '', separator: '/' };

/** With `~` for the home folder, at the start of each path in a text. */
export function shortened(text: string): string {
  const home = machine.home + machine.separator;
  return ` ${text}`.replaceAll(` ${home}`, ` ~${machine.separator}`).slice(1);
}

/** A path whose last name stands out. */
export function pathText(path: string): HTMLElement {
  const shown = shortened(path);
  const at = shown.lastIndexOf(machine.separator) + 1;
  return h('bdi.path', { dir: 'ltr' }, h('span.muted', shown.slice(0, at)), h('bdi.name', shown.slice(at)));
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString()} ${noun}${number === 1 ? '' : 's'}`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

/** In local time, with the day unless it is today. */
export function localTime(timeMs: number): string {
  const date = new Date(timeMs);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? clock.format(date) : `${day.format(date)}, ${clock.format(date)}`;
}

export function timeText(timeMs: number): HTMLElement {
  const date = new Date(timeMs);
  return h('time', { datetime: date.toISOString(), title: date.toLocaleString() }, localTime(timeMs));
}

export function whoText(who: string): HTMLElement {
  return h('bdi.who', who);
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? '' : '.');
}

import type { Overview } from '../protocol.ts';

/** One tab of the page. */
export interface View {
  element: HTMLElement;
  /** Called when the tab is opened, and then each second while it shows. */
  refresh(overview: Overview): void | Promise<void>;
}

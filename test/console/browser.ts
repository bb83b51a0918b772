import { chromium, type Browser } from 'playwright-core';
import { findOnPath } from '../../src/system/environment.ts';

const names = ['google-chrome', 'chromium', 'chromium-browser'];
export const browserPath = names.map((name) => findOnPath(name, { PATH: process.env.PATH! })).find(Boolean);

export function launchBrowser(): Promise<Browser> {
  // Playwright turns off the rest of Chromium's own traffic.
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ];
  return chromium.launch({ executablePath: browserPath, args });
}

if (!browserPath && process.env.TEST_REQUIRE_BROWSER)
  throw new Error('The tests of the page must run, but no Chromium is on PATH.');

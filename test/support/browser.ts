/** Real Chromium, which may reach nothing but loopback. */
import { chromium } from 'playwright-core';
import { findChromium } from './programs.ts';

export function launchChromium() {
  return chromium.launch({
    executablePath: findChromium(),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

/** Chromium on the packaged plugin. `tests/rig/src/headlamp.rs` passes in what it has started. */

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { Resolver } from 'node:dns/promises';
import { setTimeout } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { serve } from '../host/server.ts';

export const rig = JSON.parse(process.env.ZONEWARDEN_RIG);

const PATIENCE_MS = 30_000;

export async function start() {
  const host = await serve(rig.kubeconfigs);
  const browser = await chromium.launch({
    executablePath: rig.chromium,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  return {
    /** Runs `steps` as a user. A crash, a request to another host or one for a Secret fails it. */
    async as(user, path, steps, options = {}) {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
      page.setDefaultTimeout(PATIENCE_MS);
      const faults = [];
      page.on('pageerror', error => faults.push(error.stack));
      page.on('request', request => {
        const url = request.url();
        const isOwn = url.startsWith(host.url) || /^(data|blob):/.test(url);
        if (!isOwn || url.includes('/secrets')) faults.push(url);
      });
      try {
        await page.goto(`${host.url}/c/${user}${path}`);
        await steps(page);
        assert.deepEqual(faults, []);
      } catch (error) {
        const shown = (await page.locator('body').innerText()).replaceAll(/\s*\n\s*/g, ' | ');
        throw new Error([error.stack, ...faults, `The page says:\n${shown}`].join('\n'));
      } finally {
        await page.close();
      }
    },
    async stop() {
      await browser.close();
      await host.stop();
    },
  };
}

/** As the administrator. */
export function kubectl(command, input = undefined) {
  const args = ['--kubeconfig', rig.kubeconfigs[0], '--cache-dir=', ...command.split(' ')];
  return execFileSync(rig.kubectl, args, { input, encoding: 'utf8' });
}

/** A hand edit at the DNS server. */
export function nsupdate(command) {
  const input = `server ${rig.dns.replace(':', ' ')}\n${command}\nsend\n`;
  execFileSync(rig.nsupdate, ['-y', rig.key], { input });
}

export function get(what) {
  return JSON.parse(kubectl(`get ${what} -o json`));
}

/** Waits until DNS gives `expected`. No record is an empty list. */
export async function answers(name, type, expected) {
  const resolver = new Resolver();
  resolver.setServers([rig.dns]);
  const absent = error => (/ENOTFOUND|ENODATA/.test(error.code) ? [] : Promise.reject(error));
  for (const end = Date.now() + PATIENCE_MS; ; await setTimeout(100)) {
    const found = (await resolver.resolve(name, type).catch(absent)).flat().sort();
    if (String(found) === String(expected) || Date.now() > end) {
      return assert.deepEqual(found, expected);
    }
  }
}

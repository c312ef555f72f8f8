/** Serves the packaged plugin: in a real Headlamp if one is given, or else in the page of this folder. */

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { preview } from 'vite';

const ARCHIVE = join(import.meta.dirname, '../../dist/headlamp-plugin-dns-api.tar.gz');

/** Each kubeconfig becomes a cluster that is named after its user. */
export async function serve(kubeconfigs) {
  const dir = mkdtempSync(join(tmpdir(), 'zonewarden-headlamp-'));
  const plugins = mkdtempSync(join(dir, 'plugins-'));
  execFileSync('tar', ['-xzf', ARCHIVE, '-C', plugins]);
  const start = process.env.HEADLAMP_SERVER ? real : standIn;
  const { url, stop } = await start(kubeconfigs, plugins, dir);
  return {
    url,
    async stop() {
      await stop();
      rmSync(dir, { recursive: true });
    },
  };
}

async function standIn(kubeconfigs, plugins) {
  const proxy = {};
  for (const file of kubeconfigs) {
    const { clusters, users } = JSON.parse(readFileSync(file, 'utf8'));
    const prefix = `/clusters/${users[0].name}/`;
    proxy[prefix] = {
      target: clusters[0].cluster.server,
      agent: new Agent({ ca: readFileSync(clusters[0].cluster['certificate-authority']) }),
      headers: { authorization: `Bearer ${users[0].user.token}` },
      rewrite: path => path.slice(prefix.length - 1),
      changeOrigin: true,
      ws: true,
    };
  }
  const list = readdirSync(plugins).map(name => ({ name, path: `plugins/${name}`, type: 'user' }));
  const files = (request, response) =>
    response.end(
      request.url === '/' ? JSON.stringify(list) : readFileSync(join(plugins, request.url)),
    );
  const server = await preview({
    configFile: join(import.meta.dirname, 'vite.config.ts'),
    logLevel: 'silent',
    preview: { host: '127.0.0.1', port: 0, proxy },
    plugins: [
      { name: 'plugins', configurePreviewServer: it => void it.middlewares.use('/plugins', files) },
    ],
  });
  return { url: `http://127.0.0.1:${server.httpServer.address().port}`, stop: server.close };
}

function renamed(file, dir) {
  const text = readFileSync(file, 'utf8');
  const { name } = JSON.parse(text).users[0];
  writeFileSync(join(dir, name), text.replaceAll('"rig"', `"${name}"`));
  return join(dir, name);
}

async function real(kubeconfigs, plugins, home) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  probe.close();
  const flags = {
    'listen-addr': '127.0.0.1',
    port,
    kubeconfig: kubeconfigs.map(file => renamed(file, home)).join(':'),
    'plugins-dir': plugins,
    'html-static-dir': process.env.HEADLAMP_FRONTEND,
  };
  const args = Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`);
  const child = spawn(process.env.HEADLAMP_SERVER, args, { env: { HOME: home }, stdio: 'ignore' });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(url).catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`Headlamp ended with ${child.exitCode}`);
    await setTimeout(100);
  }
  return { url, stop: () => child.kill() };
}

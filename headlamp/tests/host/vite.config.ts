import react from '@vitejs/plugin-react';
import { resolve } from 'node:path';
import { defineConfig } from 'vite';
import svgr from 'vite-plugin-svgr';

const modules = resolve(import.meta.dirname, '../../node_modules');

export default defineConfig({
  root: import.meta.dirname,
  logLevel: 'error',
  define: { global: 'globalThis', 'process.env': {} },
  resolve: { alias: { headlamp: `${modules}/@kinvolk/headlamp-plugin/lib` } },
  plugins: [svgr(), react()],
  build: {
    outDir: `${modules}/.cache/host`,
    emptyOutDir: true,
    minify: false,
    reportCompressedSize: false,
    // Headlamp imports its translations by a computed path.
    dynamicImportVarsOptions: { exclude: [] },
  },
});

// Lets `npm start` and `npm test` work on a fresh clone. Plain JavaScript: tsx may not be there yet.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const manifestIn = (folder) => new URL(`${folder}/package.json`, root);
const read = (file) => JSON.parse(readFileSync(file, 'utf8'));

function isInstalled([name, version]) {
  const manifest = manifestIn(`node_modules/${name}`);
  return existsSync(manifest) && read(manifest).version === version;
}

const { dependencies, devDependencies } = read(manifestIn('.'));
if (!Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  console.log('Installing dependencies...');
  // With its scripts, the install would build every bundle, which serving has no use for.
  const install = spawnSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', {
    cwd: root,
    stdio: 'inherit',
    shell: true,
  });
  process.exitCode = install.status ?? 1;
}

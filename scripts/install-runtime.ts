// install-runtime.ts PREFIX [LIBRARY...]
// Copies eddy to PREFIX, with the toolchain's shared libraries that it and each LIBRARY need, and their licences.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

interface CondaPackage {
  name: string;
  version: string;
  license: string;
  files: string[];
  extracted_package_dir: string;
}

interface NpmPackage {
  version: string;
  license: string;
  dev?: boolean;
}

const root = path.dirname(import.meta.dirname);
const toolchain = fs.realpathSync(path.join(root, '.toolchain'));
const build = fs.realpathSync(path.join(root, 'build'));
const program = path.join(build, 'bin/eddy');
const [prefix, ...extras] = process.argv.slice(2);

const readJson = (file: string) => JSON.parse(fs.readFileSync(file, 'utf8'));
const findIn = (cwd: string, pattern: string) =>
  fs.globSync(pattern, { cwd }).map((file) => path.join(cwd, file));

/** Makes `name` beside its place and then moves it there, so that a running eddy keeps the file it has. */
function install(name: string, make: (file: string) => void): void {
  const target = path.join(prefix, name);
  const draft = `${target}.new`;
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.rmSync(draft, { force: true });
  make(draft);
  fs.renameSync(draft, target);
}

function neededBy(file: string): string[] {
  const listing = execFileSync('ldd', [file], { encoding: 'utf8' });
  return [...listing.matchAll(/=> (.*) \(0x/g)]
    .map(([, found]) => fs.realpathSync(found))
    .filter((real) => [toolchain, build].some((folder) => real.startsWith(`${folder}/`)));
}

/** The toolchain's libraries already look for each other in their own folder. */
function installLibrary(real: string): void {
  const name = path.basename(real);
  const soname = execFileSync('patchelf', ['--print-soname', real], { encoding: 'utf8' }).trim();
  install(`lib/eddy/${name}`, (draft) => fs.copyFileSync(real, draft));
  if (soname !== name) install(`lib/eddy/${soname}`, (draft) => fs.symlinkSync(name, draft));
}

const notices: string[] = [];

function installLicence(name: string, { version, license }: NpmPackage, texts: string[]): void {
  notices.push(`${name} ${version}: ${license}\n`);
  for (const text of texts)
    fs.cpSync(text, path.join(prefix, 'share/eddy/licences', name, path.basename(text)), { recursive: true });
}

install('bin/eddy', (draft) => {
  fs.copyFileSync(program, draft);
  execFileSync('patchelf', ['--force-rpath', '--set-rpath', '$ORIGIN/../lib/eddy', draft]);
});

const libraries = new Set([
  ...extras.map((file) => fs.realpathSync(file)),
  ...[program, ...extras].flatMap(neededBy),
]);
for (const library of libraries) installLibrary(library);

installLicence('eddy', readJson(path.join(root, 'package.json')), [path.join(root, 'LICENSE')]);
const condaPackages: CondaPackage[] = findIn(toolchain, 'conda-meta/*.json').map(readJson);
// GCC's libraries come with their exception to the GPL, but without the GPL. The linker's package has it.
const linker = condaPackages.find(({ name }) => name === 'ld_impl_linux-64')!;
const gpl = path.join(linker.extracted_package_dir, 'info/licenses/COPYING3');
// The build's copy of V8 has the licence of its original.
const originals = new Set([...libraries].map((file) => file.replace(`${build}/v8/`, `${toolchain}/lib/`)));
for (const owner of condaPackages) {
  const files = owner.files.map((file) => path.join(toolchain, file));
  if (!files.some((file) => originals.has(file))) continue;
  if (!fs.existsSync(owner.extracted_package_dir))
    throw new Error(
      `The licence of ${owner.name} has left the package cache. Remove .toolchain and try again.`,
    );
  installLicence(owner.name, owner, [
    ...findIn(owner.extracted_package_dir, 'info/licenses/*'),
    ...(owner.license.startsWith('GPL-3.0') ? [gpl] : []),
    ...files.filter((file) => file.includes('/share/licenses/')),
  ]);
}
const { packages } = readJson(path.join(root, 'package-lock.json'));
for (const [folder, bundled] of Object.entries<NpmPackage>(packages)) {
  if (folder && !bundled.dev)
    installLicence(
      folder.replace(/.*node_modules\//, ''),
      bundled,
      findIn(path.join(root, folder), 'LICEN[CS]E*'),
    );
}
install('share/eddy/licences/INDEX', (draft) => fs.writeFileSync(draft, notices.sort().join('')));

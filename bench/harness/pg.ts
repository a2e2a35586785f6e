// What a query costs its client: eddy::pg beside the `pg` package on each runtime, and Bun's own driver.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { benchDir, built, bun, eddy, node, running, type Settings, scratchFolder } from './contenders.ts';
import { compare, run } from './scripts.ts';
import { freePort } from './server.ts';

const SCHEMA = `
  create table items as select id, md5(id::text) as name, id / 8::float8 as price from generate_series(1, 10000) id;
  create table counts as select id, 0 as n from items;
  alter table items add primary key (id);
  alter table counts add primary key (id);
  analyze`;

export async function benchPostgres(settings: Settings): Promise<void> {
  if (!settings.rows.test('PostgreSQL')) return;
  using scratch = scratchFolder();
  const launcher = path.join(benchDir, '../scripts/scratch-postgres');
  const [password, port] = [randomUUID(), await freePort()];
  execFileSync(launcher, ['init', scratch.path, password]);
  const server = spawn(launcher, ['run', scratch.path, `${port}`], { stdio: 'inherit' });
  const exited = once(server, 'exit');
  try {
    const url = `postgres://eddy:${password}@127.0.0.1:${port}/postgres`;
    while (server.exitCode === null && run({ name: 'probe', command: ['pg_isready', '-d', url] }).status)
      await sleep(50);
    execFileSync('psql', ['--no-psqlrc', '--command', SCHEMA, url]);
    const clients = [
      { name: 'eddy::pg', command: [built('bin/pg_client')] },
      ...[eddy, node, bun].map((runtime) => running(runtime, 'pg/client.cjs', 'pg')),
      running({ ...bun, name: 'Bun.SQL' }, 'pg/client.cjs', 'Bun.SQL'),
    ];
    compare(
      'PostgreSQL',
      'µs of client CPU',
      settings,
      ({ name, command }) => {
        const { status, stdout, stderr } = run({
          name,
          command: [...command, url, `${settings.seconds / 2}`],
        });
        return status === 0 ? JSON.parse(stdout) : { [name]: stderr };
      },
      clients,
    );
  } finally {
    server.kill('SIGINT');
    await exited;
  }
}

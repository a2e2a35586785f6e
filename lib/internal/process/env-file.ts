// .env files that a program reads by itself. Those on the command line are read before V8 starts.
import { parseEnvFile } from 'binding:environment';
import fs from '../../fs.ts';
import { checkString } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { process } from './process.ts';

function parse(content: string, name: string, shown: unknown): [name: string, value: string][] {
  const [variables, failure] = parseEnvFile(content);
  if (failure) throw ERR_INVALID_ARG_VALUE(name, shown, `is not a .env file: ${failure}`);
  return variables;
}

export function parseEnv(content: string): Record<string, string> {
  checkString(content, 'content');
  const variables: Record<string, string> = Object.create(null);
  for (const [name, value] of parse(content, 'content', '...')) variables[name] = value;
  return variables;
}

export function loadEnvFile(path?: unknown): void {
  const content = fs.readFileSync(path ?? '.env', 'utf8') as string;
  for (const [name, value] of parse(content, 'path', path ?? '.env')) {
    if (!Object.hasOwn(process.env, name)) process.env[name] = value;
  }
}

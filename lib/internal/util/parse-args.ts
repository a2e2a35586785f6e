// util.parseArgs: the arguments become tokens, and the tokens values.
import { checkArray, checkBoolean, checkObject, checkString, toFlag } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { defineError } from '../errors/define.ts';
import { process } from '../process/process.ts';

const asGiven = (message: string) => message;
const ERR_INVALID_OPTION_VALUE = defineError('ERR_PARSE_ARGS_INVALID_OPTION_VALUE', TypeError, asGiven);
const ERR_UNKNOWN_OPTION = defineError(
  'ERR_PARSE_ARGS_UNKNOWN_OPTION',
  TypeError,
  (rawName: string, positionals: boolean) => {
    const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
    return `Unknown option '${rawName}'${positionals ? advice : ''}`;
  },
);
const ERR_UNEXPECTED_POSITIONAL = defineError(
  'ERR_PARSE_ARGS_UNEXPECTED_POSITIONAL',
  TypeError,
  (value: string) => `Unexpected argument '${value}'. This command does not take positional arguments`,
);

interface Option {
  type: 'string' | 'boolean';
  short?: string;
  multiple?: boolean;
  default?: unknown;
}
type Options = Map<string, Option>;

interface OptionToken {
  kind: 'option';
  name: string;
  rawName: string;
  index: number;
  value: string | undefined;
  inlineValue: boolean | undefined;
}
type Token =
  | OptionToken
  | { kind: 'positional'; index: number; value: string }
  | { kind: 'option-terminator'; index: number };

/** A copy in which nothing is inherited, so that a polluted Object.prototype has no say. */
function ownPart<T extends object>(object: T): T {
  return Object.assign(Object.create(null), object);
}

function checkOption(name: string, given: unknown): Option {
  const path = `options.${name}`;
  checkObject(given, path);
  const option = ownPart(given as Option);
  const { type, short, multiple, default: fallback } = option;
  if (type !== 'string' && type !== 'boolean')
    throw ERR_INVALID_ARG_TYPE(`${path}.type`, "('string|boolean')", type);
  if ('short' in option) checkString(short, `${path}.short`);
  if (short !== undefined && short.length !== 1)
    throw ERR_INVALID_ARG_VALUE(`${path}.short`, short, 'must be a single character');
  if ('multiple' in option) checkBoolean(multiple, `${path}.multiple`);
  if (fallback === undefined) return option;
  const checkValue: (value: unknown, name: string) => void = type === 'string' ? checkString : checkBoolean;
  if (multiple) {
    checkArray(fallback, `${path}.default`);
    for (const [i, item] of fallback.entries()) checkValue(item, `${path}.default[${i}]`);
  } else {
    checkValue(fallback, `${path}.default`);
  }
  return option;
}

function tokenize(args: string[], options: Options): Token[] {
  const longNames = new Map([...options].reverse().map(([name, { short }]) => [short, name]));
  const tokens: Token[] = [];
  let next = 0;

  /** `isLast` says that the option ends its argument, so that the next one can be its value. */
  function addOption(
    name: string,
    rawName: string,
    index: number,
    inline: string | undefined,
    isLast: boolean,
  ): void {
    const takesNext =
      inline === undefined && isLast && options.get(name)?.type === 'string' && next < args.length;
    const value = takesNext ? args[next++] : inline;
    tokens.push({
      kind: 'option',
      name,
      rawName,
      index,
      value,
      inlineValue: value === undefined ? undefined : !takesNext,
    });
  }

  function addShortOptions(letters: string, index: number): void {
    for (let at = 0; at < letters.length; at++) {
      const name = longNames.get(letters[at]) ?? letters[at];
      const isLast = at === letters.length - 1;
      const inline = !isLast && options.get(name)?.type === 'string' ? letters.slice(at + 1) : undefined;
      addOption(name, `-${letters[at]}`, index, inline, isLast);
      if (inline !== undefined) return;
    }
  }

  let optionsEnded = false;
  while (next < args.length) {
    const index = next++;
    const arg = args[index];
    if (optionsEnded || !looksLikeOption(arg)) {
      tokens.push({ kind: 'positional', index, value: arg });
    } else if (arg === '--') {
      tokens.push({ kind: 'option-terminator', index });
      optionsEnded = true;
    } else if (arg.startsWith('--')) {
      const equals = arg.indexOf('=', 3);
      const rawName = equals < 0 ? arg : arg.slice(0, equals);
      addOption(rawName.slice(2), rawName, index, equals < 0 ? undefined : arg.slice(equals + 1), true);
    } else {
      addShortOptions(arg.slice(1), index);
    }
  }
  return tokens;
}

function looksLikeOption(arg: unknown): boolean {
  return typeof arg === 'string' && arg.length > 1 && arg[0] === '-';
}

function checkUsage({ name, rawName, value, inlineValue }: OptionToken, { type, short }: Option): void {
  const spelling = `${short === undefined ? '' : `-${short}, `}--${name}`;
  if (type === 'boolean' && value !== undefined)
    throw ERR_INVALID_OPTION_VALUE(`Option '${spelling}' does not take an argument`);
  if (type === 'string' && typeof value !== 'string')
    throw ERR_INVALID_OPTION_VALUE(`Option '${spelling} <value>' argument missing`);
  if (inlineValue || !looksLikeOption(value)) return;
  const example = `'--${name}=-XYZ'${rawName.startsWith('--') ? '' : ` or '${rawName}-XYZ'`}`;
  throw ERR_INVALID_OPTION_VALUE(
    `Option '${rawName}' argument is ambiguous.\nDid you forget to specify the option argument for '${rawName}'?\nTo specify an option argument starting with a dash use ${example}.`,
  );
}

/** With -e or -p there is no script's name to skip. */
function programArguments(): string[] {
  return process.argv.slice(
    process.execArgv.some((flag: string) => /^(?:-e|-p|-pe|--eval|--print)(?:=|$)/.test(flag)) ? 1 : 2,
  );
}

export function parseArgs(config: Record<string, unknown> = {}): object {
  const given = ownPart(config);
  const args = given.args ?? programArguments();
  checkArray(args, 'args');
  const strict = toFlag(given.strict, 'strict', true);
  const allowPositionals = toFlag(given.allowPositionals, 'allowPositionals', !strict);
  const wantsTokens = toFlag(given.tokens, 'tokens');
  const allowNegative = toFlag(given.allowNegative, 'allowNegative');
  const declared = given.options ?? {};
  checkObject(declared, 'options');
  const options: Options = new Map(
    Object.entries(declared).map(([name, option]) => [name, checkOption(name, option)]),
  );

  const tokens = tokenize(args as string[], options);
  const values: Record<string, unknown> = Object.create(null);
  const positionals: string[] = [];
  for (const token of tokens) {
    if (token.kind === 'positional') {
      if (!allowPositionals) throw ERR_UNEXPECTED_POSITIONAL(token.value);
      positionals.push(token.value);
    }
    if (token.kind !== 'option') continue;
    const mayNegate = allowNegative && token.name.startsWith('no-');
    if (strict) {
      const opposite = mayNegate ? options.get(token.name.slice(3)) : undefined;
      const option = options.get(token.name) ?? (opposite?.type === 'boolean' ? opposite : undefined);
      if (option === undefined) throw ERR_UNKNOWN_OPTION(token.rawName, allowPositionals);
      checkUsage(option === opposite ? { ...token, name: token.name.slice(3) } : token, option);
    }
    const negated = mayNegate && token.value === undefined;
    if (negated) token.name = token.name.slice(3);
    const value = token.value ?? !negated;
    if (token.name === '__proto__') continue;
    if (options.get(token.name)?.multiple) ((values[token.name] ??= []) as unknown[]).push(value);
    else values[token.name] = value;
  }
  for (const [name, option] of options) {
    if (option.default !== undefined && name !== '__proto__') values[name] ??= option.default;
  }
  return wantsTokens ? { values, positionals, tokens } : { values, positionals };
}

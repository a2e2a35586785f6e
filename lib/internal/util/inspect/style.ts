// Terminal colours, and which kind of value gets which.

export type Paint = (text: string, role: string) => string;
export type ColorCodes = [on: number, off: number];

export const colors: Record<string, ColorCodes | undefined> = Object.assign(Object.create(null), {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
});

const HUES = ['Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White'];

function addHues(firstCode: number, off: number, nameOf: (hue: string) => string): void {
  for (const [index, hue] of HUES.entries()) colors[nameOf(hue)] = [firstCode + index, off];
}
addHues(30, 39, (hue) => hue.toLowerCase());
addHues(40, 49, (hue) => `bg${hue}`);
colors.framed = [51, 54];
colors.overlined = [53, 55];
addHues(90, 39, (hue) => (hue === 'Black' ? 'gray' : `${hue.toLowerCase()}Bright`));
addHues(100, 49, (hue) => (hue === 'Black' ? 'bgGray' : `bg${hue}Bright`));

const ALIASES = {
  gray: ['grey', 'blackBright'],
  bgGray: ['bgGrey', 'bgBlackBright'],
  dim: ['faint'],
  strikethrough: ['crossedout', 'strikeThrough', 'crossedOut'],
  hidden: ['conceal'],
  inverse: ['swapColors', 'swapcolors'],
  doubleunderline: ['doubleUnderline'],
};
for (const [name, aliases] of Object.entries(ALIASES)) {
  for (const alias of aliases) {
    Object.defineProperty(colors, alias, {
      get: () => colors[name],
      set(codes: ColorCodes) {
        colors[name] = codes;
      },
      configurable: true,
    });
  }
}

export function inColor(text: string, codes: ColorCodes | undefined): string {
  return codes === undefined ? text : `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m`;
}

export const unpainted: Paint = (text) => text;

export function lengthWithoutColors(text: string): number {
  return text.replace(/\x1b\[\d\d?m/g, '').length;
}

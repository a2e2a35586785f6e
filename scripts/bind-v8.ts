// bind-v8.ts LIBRARY COPY: copies V8's shared library, with its uses of its own functions and constants bound.
//
// The library was linked without -Bsymbolic, so at every start the dynamic linker would look up ten thousand names,
// only to find them in the library itself. Each such relocation becomes one that just adds the load address. No code
// changes, and everything stays exported. Variables are left alone, since a program may have to share them.
import fs from 'node:fs';

// From the ELF specification and its x86-64 supplement.
const EM_X86_64 = 62;
const PT_GNU_RELRO = 0x6474e552;
const SHT_RELA = 4;
const STT = { object: 1, function: 2 };
const R_X86_64 = { absolute: 1, globalData: 6, jumpSlot: 7, relative: 8 };
const RELOCATION_BYTES = 24;
const SYMBOL_BYTES = 24;

const [library, copy] = process.argv.slice(2);
const elf = fs.readFileSync(library);
const wordAt = (at: number) => Number(elf.readBigUInt64LE(at));

/** Where each entry of a table starts, given where the file's header has its offset and its entry size. */
function entriesOf(offsetAt: number, sizeAt: number): number[] {
  const length = elf.readUInt16LE(sizeAt + 2);
  return Array.from({ length }, (_, index) => wordAt(offsetAt) + index * elf.readUInt16LE(sizeAt));
}

const sections = entriesOf(0x28, 0x3a).map((at) => ({
  type: elf.readUInt32LE(at + 4),
  start: wordAt(at + 0x18),
  size: wordAt(at + 0x20),
  link: elf.readUInt32LE(at + 0x28),
}));

/** The linker puts code and constants first, and ends them with what is read-only once relocated. */
const relro = entriesOf(0x20, 0x36).find((at) => elf.readUInt32LE(at) === PT_GNU_RELRO)!;
const constantsEnd = wordAt(relro + 0x10) + wordAt(relro + 0x28);

function bindIfOwnConstant(relocation: number, symbols: number): void {
  const type = elf.readUInt32LE(relocation + 8);
  if (type !== R_X86_64.absolute && type !== R_X86_64.globalData && type !== R_X86_64.jumpSlot) return;
  const symbol = symbols + elf.readUInt32LE(relocation + 12) * SYMBOL_BYTES;
  const kind = elf[symbol + 4] & 0xf;
  const isDefined = elf.readUInt16LE(symbol + 6) !== 0;
  const address = wordAt(symbol + 8);
  if (!isDefined || (kind !== STT.function && kind !== STT.object) || address >= constantsEnd) return;
  elf.writeBigUInt64LE(BigInt(R_X86_64.relative), relocation + 8);
  elf.writeBigInt64LE(BigInt(address) + elf.readBigInt64LE(relocation + 16), relocation + 16);
}

if (elf.readUInt16LE(0x12) === EM_X86_64) {
  for (const { start, size, link } of sections.filter(({ type }) => type === SHT_RELA)) {
    for (let at = start; at < start + size; at += RELOCATION_BYTES)
      bindIfOwnConstant(at, sections[link].start);
  }
}
// A running eddy keeps the file that it has.
fs.rmSync(copy, { force: true });
fs.writeFileSync(copy, elf, { mode: 0o755 });

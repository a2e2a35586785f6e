// bind-v8.ts LIBRARY COPY: copies V8's shared library, with its calls to its own functions already bound.
//
// The library was linked without -Bsymbolic-functions, so at every start the dynamic linker would look up ten
// thousand of its functions by name, only to find them in the library itself. This does what that flag does: each such
// relocation becomes one that just adds the load address. No code changes, and everything stays exported.
import fs from 'node:fs';

// From the ELF specification and its x86-64 supplement.
const EM_X86_64 = 62;
const SHT_RELA = 4;
const STT_FUNC = 2;
const R_X86_64 = { absolute: 1, globalData: 6, jumpSlot: 7, relative: 8 };
const RELOCATION_BYTES = 24;
const SYMBOL_BYTES = 24;

const [library, copy] = process.argv.slice(2);
const elf = fs.readFileSync(library);
const wordAt = (at: number) => Number(elf.readBigUInt64LE(at));

function section(index: number) {
  const at = wordAt(0x28) + index * elf.readUInt16LE(0x3a);
  const start = wordAt(at + 0x18);
  return { type: elf.readUInt32LE(at + 4), start, end: start + wordAt(at + 0x20), link: elf.readUInt32LE(at + 0x28) };
}

function bindIfOwnFunction(relocation: number, symbols: number): void {
  const type = elf.readUInt32LE(relocation + 8);
  if (type !== R_X86_64.absolute && type !== R_X86_64.globalData && type !== R_X86_64.jumpSlot) return;
  const symbol = symbols + elf.readUInt32LE(relocation + 12) * SYMBOL_BYTES;
  const isDefined = elf.readUInt16LE(symbol + 6) !== 0;
  if (!isDefined || (elf[symbol + 4] & 0xf) !== STT_FUNC) return;
  elf.writeBigUInt64LE(BigInt(R_X86_64.relative), relocation + 8);
  elf.writeBigInt64LE(elf.readBigInt64LE(symbol + 8) + elf.readBigInt64LE(relocation + 16), relocation + 16);
}

if (elf.readUInt16LE(0x12) === EM_X86_64) {
  for (let index = 0; index < elf.readUInt16LE(0x3c); index++) {
    const { type, start, end, link } = section(index);
    if (type !== SHT_RELA) continue;
    for (let at = start; at < end; at += RELOCATION_BYTES) bindIfOwnFunction(at, section(link).start);
  }
}
// A running eddy keeps the file that it has.
fs.rmSync(copy, { force: true });
fs.writeFileSync(copy, elf, { mode: 0o755 });

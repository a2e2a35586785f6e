/** The copies of `names` that V8 keeps for property keys, which compare by address. They must all differ. */
export function intern(names: string[]): string[] {
  const table: Record<string, 0> = Object.create(null);
  for (const name of names) table[name] = 0;
  return Object.keys(table);
}

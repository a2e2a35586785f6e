/** The copies of `names` that V8 keeps for property keys, which compare by address. They must all differ. */
export function intern(names: string[]): string[] {
  return Object.keys(Object.fromEntries(names.map((name) => [name, 0])));
}

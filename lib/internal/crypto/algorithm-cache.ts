/** An algorithm, and one idle native handle for it, which the next user borrows in place of making its own. */
export interface Lender<Handle> {
  readonly name: string;
  spare: Handle | undefined;
}

// Names match in any case, so the valid ones are all but endless.
const MAX_NAMES = 256;

/** Remembers what `load` finds for each name. */
export function cachedByName<T>(load: (name: string) => T | undefined): (name: string) => T | undefined {
  const known = new Map<string, T>();
  return (name) => {
    let entry = known.get(name);
    if (entry === undefined) {
      entry = load(name);
      if (entry !== undefined && known.size < MAX_NAMES) known.set(name, entry);
    }
    return entry;
  };
}

export function borrow<Handle>(lender: Lender<Handle>, create: (name: string) => Handle): Handle {
  const { spare } = lender;
  lender.spare = undefined;
  return spare ?? create(lender.name);
}

/**
 * A plain object that V8 keeps as a hash table. Any other gets a new shape for each property, which for a
 * module with a hundred exports is most of its loading: see "Loading Express".
 */
export function dictionary(): object {
  return Object.setPrototypeOf(Object.create(null), Object.prototype);
}

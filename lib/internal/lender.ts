/** A subclass gives its private fields to the object that is passed. They cost far less than a WeakMap's entry. */
export class Lender extends null {
  // It extends nothing, so no object is made for `this`.
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: that is what makes `object` the subclass's `this`
    return object;
  }
}

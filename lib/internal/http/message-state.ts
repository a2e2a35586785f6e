// A message keeps its state in one object, and has almost no properties of its own.
//
// Frameworks give each request and response a new prototype. V8 then replays the addition of every own property,
// at about 50 ns each, and code that reads those properties sees twice the shapes. The state object is untouched.

/**
 * Makes the function that finds a message's state. An object that inherits from a message's prototype without
 * having been constructed gets one on first use, and the prototype itself gets none to pass on.
 */
export function stateMaker<State>(key: symbol, create: () => State): (message: object) => State {
  return (message) => {
    const state = create();
    if (!Object.hasOwn(message, 'constructor')) (message as Record<symbol, State>)[key] = state;
    return state;
  };
}

/** Shows fields of the state as properties of the message. `names` maps each property to its field. */
export function exposeState<Message, State>(
  prototype: Message,
  stateOf: (message: Message) => State,
  names: Record<string, keyof State>,
): void {
  for (const [name, field] of Object.entries(names)) {
    Object.defineProperty(prototype, name, {
      get(this: Message) {
        return stateOf(this)[field];
      },
      set(this: Message, value) {
        stateOf(this)[field] = value;
      },
      enumerable: true,
      configurable: true,
    });
  }
}

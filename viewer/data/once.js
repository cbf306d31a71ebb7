/** A function that gives the result of its first call ever after.
 * @template Result @param {() => Promise<Result>} load */
export function once(load) {
  /** @type {Promise<Result> | undefined} */
  let result;
  return () => result ?? (result = load());
}

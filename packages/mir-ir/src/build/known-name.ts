/** A name that the compiler checks against the `Known` ones if it is a literal. Any other string is checked at run time. */
export type KnownName<Name extends string, Known extends string> =
  Record<never, never> extends Record<Name, true> ? Name : Name extends Known ? Name : Known;

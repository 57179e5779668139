import type { MirModule } from "@ssara/mir-ir";

const LOCAL_DEFINITION = /^( *define )(?:internal|private)( [^@\n]*(@"[^"\n]*"|@[\w$.-]+)\(.*)/gm;
const COMDAT = / comdat(\(\$("[^"]*"|[^)]*)\))?(?= )/;

/**
 * For some targets llc compiles only what the call graph reaches. Reading MIR, it compiles every function, and crashes
 * on one that has no machine code. So those get a linkage for which it emits nothing.
 *
 * @param names The module's machine functions.
 */
export function withoutUnreached(module: MirModule, names: readonly string[]): string {
  const compiled = new Set(names.map((name) => module.irSource(name)?.symbol));
  return (module.ir ?? "").replace(LOCAL_DEFINITION, (line, define: string, rest: string, symbol: string) =>
    compiled.has(symbol) ? line : `${define}available_externally${rest.replace(COMDAT, "")}`,
  );
}

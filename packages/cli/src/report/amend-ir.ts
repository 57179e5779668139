import { type Amendment, mirIr } from "@ssara/pipeline/internal";

const GROUP = /^[ \t]*attributes #(\d+) = \{(.*)\}[ \t]*$/gm;
/** A definition's name, and its group of attributes, which is the last on the line. */
const DEFINITION = /^([ \t]*define [^@\n]*(@"[^"\n]*"|@[\w$.-]+)\(.* )#(\d+)/gm;

/**
 * Gives functions other attributes, in groups of their own.
 *
 * @param ir As LLVM prints it.
 * @param amendments By the functions' names.
 */
export function amendIr(ir: string, amendments: ReadonlyMap<string, Amendment>): string {
  const module = new mirIr.MirModule(ir);
  const bySymbol = new Map([...amendments].map(([name, amendment]) => [module.irSource(name)?.symbol, amendment]));
  const groups = new Map(Array.from(ir.matchAll(GROUP), ([, number, text]) => [Number(number), text]));
  const added: string[] = [];
  const firstFree = [...groups.keys()].reduce((a, b) => Math.max(a, b), 0) + 1;
  const amended = ir.replace(DEFINITION, (whole, start: string, symbol: string, group: string) => {
    const amendment = bySymbol.get(symbol);
    if (!amendment) return whole;
    const kept = groups
      .get(Number(group))
      ?.replace(/"([^"]*)"(="[^"]*")?/g, (pair, key) => (amendment.has(key) ? "" : pair));
    const own = [...amendment].flatMap(([key, value]) => (value === undefined ? [] : `"${key}"="${value}"`));
    const number = firstFree + added.length;
    added.push(`attributes #${number} = {${kept ?? ""} ${own.join(" ")} }\n`);
    return `${start}#${number}`;
  });
  return `${amended}\n${added.join("")}`;
}

import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "./workspace.js";

/** By package, the built declarations of its exports, in order of name, without comments or private members. */
export function publicDeclarations(packages: readonly string[]): Map<string, string> {
  const indexOf = (name: string): string => join(ROOT, "packages", name, "dist/index.d.ts");
  const program = ts.createProgram(packages.map(indexOf), { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const printer = ts.createPrinter({ removeComments: true });

  const describe = (name: string): string => {
    const index = program.getSourceFile(indexOf(name));
    const module = index && checker.getSymbolAtLocation(index);
    if (!module) throw new Error(`@ssara/${name} is not built`);
    const exported = checker.getExportsOfModule(module).toSorted((a, b) => (a.name < b.name ? -1 : 1));
    const texts = exported.flatMap((symbol) => {
      const original = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      return (original.declarations ?? []).map((declaration) => {
        const file = declaration.getSourceFile();
        const owner = /.*\/packages\/([^/]+)\//.exec(file.fileName)?.[1];
        if (owner !== name) return `export { ${symbol.name} } from "@ssara/${owner}";`;
        const statement = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
        return printer
          .printNode(ts.EmitHint.Unspecified, statement, file)
          .replace(/^ *private (?!constructor).*\n/gm, "");
      });
    });
    return `${texts.join("\n\n")}\n`;
  };
  return new Map(packages.map((name) => [name, describe(name)]));
}

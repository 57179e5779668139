import { checkAllocation } from "@ssara/checker";
import { FunctionContext, parseMir, printInstruction, type TargetOptions, verifyFunction } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";

/** The first function of a MIR file. */
export function contextOf(
  text: string,
  options: TargetOptions = { triple: "amdgcn-amd-amdhsa", cpu: "gfx900" },
): FunctionContext {
  const [fn] = parseMir(text).functions;
  return new FunctionContext(fn, amdgpuTarget(fn, options));
}

/**
 * A MIR file around a body with `;` between its lines. `USE x` reads a register, `DEF x` writes it, and `IF n` and
 * `GOTO n` branch for the whole wave.
 */
export function fileOf(body: string): string {
  const lines = body
    .replace(/USE /g, "S_NOP 0, implicit ")
    .replace(/DEF (undef )?%/g, "S_NOP 0, implicit-def $1%")
    .replace(/IF (\d+)/g, "S_CBRANCH_SCC1 %bb.$1, implicit undef $scc")
    .replace(/GOTO (\d+)/g, "S_BRANCH %bb.$1")
    .replace(/(bb\.\d+:)/g, "$1;")
    .split(/[;\n]/);
  return `---\nname: f\ntracksRegLiveness: true\nbody: |\n${lines.map((line) => `  ${line.trim()}`).join("\n")}\n...\n`;
}

/** Each block in the notation of {@link fileOf}, without classes and branches. */
export function listingOf({ fn, target }: FunctionContext): string[] {
  return fn.blocks.map((block) =>
    block
      .instructions()
      .filter(({ opcode }) => !target.opcode(opcode)?.isBranch)
      .map(printInstruction)
      .join("; ")
      .replace(/S_NOP 0, implicit-def/g, "DEF")
      .replace(/S_NOP 0, implicit/g, "USE")
      .replace(/:\w+/g, ""),
  );
}

/** What the verifier and the checker have against a function that was made from this text. */
export function faultsOf(context: FunctionContext, text: string, options?: TargetOptions): string[] {
  const { fn, target } = contextOf(text, options);
  return [...verifyFunction(context), ...checkAllocation(fn, context.fn, target)].map(({ message }) => message);
}

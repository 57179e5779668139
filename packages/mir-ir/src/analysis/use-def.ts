import type { MachineFunction } from "../ir/function.js";
import type { VirtualRegister } from "../ir/register.js";
import { type Analysis, functionTable } from "../pass/context.js";
import { FunctionTable, type Mention } from "../table/table.js";
import { UNKNOWN_TARGET } from "../table/table-target.js";

/** Where each virtual register is defined and used. Each answer is of the code as it is then, and later edits leave it alone. */
export class UseDef {
  /** It needs no target. A pass asks for {@link useDef} instead, which shares the lists of the other analyses. */
  constructor(fn: MachineFunction);
  /** @internal */
  constructor(fn: MachineFunction, table: FunctionTable);
  constructor(
    fn: MachineFunction,
    private readonly table = new FunctionTable(fn, UNKNOWN_TARGET),
  ) {}

  /** The operands that write the register or a part of it, in layout order. */
  defsOf(register: VirtualRegister): readonly Mention[] {
    return this.table.defsOf(register);
  }

  /** The other operands that name it, `undef` and debug uses among them: in layout order, and then those added since. */
  usesOf(register: VirtualRegister): readonly Mention[] {
    return this.table.usesOf(register);
  }
}

/**
 * Definitions and uses. The result follows edits, so a pass can keep it while it changes the code.
 *
 * @example
 * ```ts
 * import { readFileSync } from "node:fs";
 * import { FunctionContext, parseMir, useDef } from "@ssara/mir-ir";
 * import { amdgpuTarget } from "@ssara/target-amdgpu";
 *
 * const [fn] = parseMir(readFileSync("examples/saxpy.mir", "utf8")).functions;
 * const context = new FunctionContext(fn, amdgpuTarget(fn));
 * for (const { instr } of context.get(useDef).usesOf(fn.registers[0])) console.log(`${instr}`);
 * ```
 */
export const useDef: Analysis<UseDef> = {
  name: "use-def",
  compute: (context) => new UseDef(context.fn, context.get(functionTable)),
};

import {
  byOpcode,
  CLASS_NAMES,
  type Instruction,
  type LlvmOpcode,
  memoized,
  type RegisterOperand,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";
import { type Exchange, readExchanges } from "./exchange-table.js";
import { type Fold, readFolds, readOrigin } from "./fold-table.js";
import { registerNamed, registerNumbered, type View } from "./names.js";
import { type ClassEntry, Registers, readClass } from "./registers.js";
import { SHIPPED, type Tables } from "./tables.js";

/** The opcodes and classes of one LLVM, each decoded when it is first asked for. */
export class Catalog {
  readonly opcode: (name: string) => LlvmOpcode | undefined;
  readonly classEntry: (name: string) => ClassEntry | undefined = memoized((name: string) =>
    readClass(this.tables, name),
  );
  readonly classNumbered: (id: number) => ClassEntry | undefined = CLASS_NAMES.facts(this.classEntry);
  /** The pairs of inputs that LLVM can exchange in an opcode. */
  readonly exchangesOf: (opcode: string) => readonly Exchange[] = memoized((name: string) =>
    readExchanges(this.tables, name),
  );
  /** Whether one of those changes an immediate. */
  readonly commutesImmediate: (instr: Instruction) => boolean = byOpcode((name) =>
    this.exchangesOf(name).some(({ immediates }) => immediates),
  );
  /** The ways to give an opcode a memory operand that are worth taking. */
  readonly foldsOf: (opcode: string) => readonly Fold[] = memoized((name: string) => readFolds(this, name));
  /** How an opcode with a memory operand comes from one without. */
  readonly originOf: (opcode: string) => Fold | undefined = memoized((name: string) => readOrigin(this, name));
  /** Functions with vectors of one width share their classes. */
  readonly registersFor: (vectorBits: number) => Registers = memoized((bits: number) => new Registers(this, bits));

  constructor(readonly tables: Tables) {
    this.opcode = SHIPPED.opcodesOf(tables);
  }

  classContains(className: string, name: string): boolean {
    const entry = this.classEntry(className);
    const register = registerNamed(name);
    if (!register?.view || entry?.bits !== register.view.bits) return false;
    return (register.view.isHigh ? entry.highUnits : entry.lowUnits).includes(register.units[0]);
  }

  /** The bits of its unit that an operand names. */
  viewOf(operand: RegisterOperand): View | undefined {
    if (operand.kind === "physical") return registerNumbered(operand.nameId)?.view;
    const whole = this.classNumbered(operand.register.classId);
    return whole && operand.subreg ? this.classEntry(whole.subregs.get(operand.subreg) ?? "") : whole;
  }
}

export const catalogOf: (tables: Tables) => Catalog = weaklyMemoized((tables: Tables) => new Catalog(tables));

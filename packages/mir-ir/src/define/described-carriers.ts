import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import { Instruction } from "../ir/instruction.js";
import { OperandFlag, PhysicalOperand } from "../ir/operand.js";
import type { Carriers } from "../target/carriers.js";
import type { RegClass } from "../target/registers.js";
import type { MoveTable } from "./move-table.js";
import type { NamedClass, RegisterTable } from "./register-table.js";

/** The {@link Carriers} contract, answered from a description. */
export class DescribedCarriers implements Carriers {
  private readonly slotClasses = new Map<string, RegClass | undefined>();

  constructor(
    private readonly machineName: string,
    private readonly registers: RegisterTable,
    private readonly moves: MoveTable,
    private readonly fn: MachineFunction,
  ) {}

  slotClassFor(classes: readonly RegClass[]): RegClass {
    const distinct = [...new Set(classes)] as NamedClass[];
    const key = distinct.map(({ name }) => name).join();
    if (!this.slotClasses.has(key)) this.slotClasses.set(key, this.moves.slotClassFor(distinct));
    return this.slotClasses.get(key) ?? this.refuse("spill and reload", distinct);
  }

  copy(destination: PhysicalOperand, source: PhysicalOperand, regClass: RegClass): Instruction {
    const { registers } = this;
    const move =
      this.moves.within("copy", destination.name, source.name, regClass as NamedClass) ??
      this.refuse("copy", [regClass]);
    return new Instruction(move.name, [
      new PhysicalOperand(registers.nameIn(move.to, destination.name), destination.flags | OperandFlag.Def),
      new PhysicalOperand(registers.nameIn(move.from, source.name), source.flags),
    ]);
  }

  keeps({ opcode }: Instruction, regClass?: RegClass): boolean {
    const move = this.moves.byName.get(opcode);
    return !move || this.moves.keeps(move, regClass as NamedClass | undefined);
  }

  private refuse(job: string, classes: readonly RegClass[]): never {
    const values = classes.map(({ name, lanes }) => (lanes > 1 ? `a part of the class ${name}` : `the class ${name}`));
    const hasOthers = this.moves.has(job === "copy" ? job : "spill", classes[0].bank);
    const others = hasOthers ? ", and those for other classes may move fewer bits" : "";
    throw new FunctionError(this.fn, `${this.machineName} has no ${job} for ${values.join(" and ")}${others}`);
  }
}

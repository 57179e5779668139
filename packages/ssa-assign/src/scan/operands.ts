import {
  FunctionError,
  functionTable,
  Instruction,
  type OpcodeInfo,
  type Operand,
  OperandFlag,
  OperandKind,
  PhysicalOperand,
  REGISTER_NAMES,
  type RegClass,
  Role,
  tiedDefOf,
  type VirtualOperand,
} from "@ssara/mir-ir/internal";
import { type Job, NONE } from "../job.js";
import { type NamedRegister, registersOf } from "../units.js";
import type { RegisterFile } from "./register-file.js";

const RECOMPUTED_FLAGS = OperandFlag.Kill | OperandFlag.Dead | OperandFlag.Undef | OperandFlag.Renamable;

/** Replaces virtual operands by physical ones. */
export class OperandWriter {
  private readonly infos: readonly (OpcodeInfo | undefined)[];
  /** By the number of a class. */
  private readonly registers: ((start: number) => NamedRegister)[] = [];

  constructor(
    private readonly job: Job,
    private readonly file: RegisterFile,
  ) {
    this.infos = job.context.get(functionTable).infos;
  }

  /** A use must be written before the definition that it is tied to. */
  write(step: number, operand: number, start: number): void {
    const { registers, file } = this;
    const { steps, code, values, context } = this.job;
    const id = steps.owners[operand];
    const row = steps.rowOf(operand);
    const isDef = (steps.roles[operand] & Role.Def) !== 0;
    let isDefined = false;
    let ends = steps.firsts[step] === steps.lasts[step] || (!isDef && this.isOnlyReader(step, id));
    for (let lane = steps.lanes[operand], end = lane + steps.widths[operand]; lane < end; lane++) {
      isDefined ||= values[lane] >= 0;
      // An undefined lane may be another value's place, which a kill flag would end.
      ends &&= file.ends(values[lane]);
    }
    let flags = (code.flags[row] & ~RECOMPUTED_FLAGS) | this.renamableIn(id);
    if (isDef) flags |= ends ? OperandFlag.Dead : code.flags[row] & OperandFlag.Dead;
    else if (!isDefined || steps.roles[operand] !== Role.Read) flags |= OperandFlag.Undef;
    else if (ends && !(context.target.registerParts && this.isNamedEarlier(step, operand))) flags |= OperandFlag.Kill;

    // Classes may have different names for one register, and tied operands must agree. The rest of a part is no such pair.
    const tied = isDef ? NONE : steps.ties[operand];
    const isRest = tied >= 0 && flags & OperandFlag.Implicit && code.subregs[steps.rowOf(tied)] !== 0;
    const number = steps.classNumbers[tied < 0 || isRest ? operand : tied];
    while (registers.length <= number) registers.push(registersOf(context.target, steps.classes[registers.length]));
    const isPart = isDef && code.subregs[row] !== 0;
    const tie = isRest && context.target.registerParts ? NONE : code.ties[row];
    code.setRegister(id, row, registers[number](start).nameId, flags, tie);
    if (isPart && context.target.registerParts) this.noteWholeResult(operand, start);
  }

  /** Takes the kill flag off a fixed register whose unit still holds a value. */
  keepAlive({ operands }: Instruction, unit: number): void {
    for (const operand of operands) {
      if (operand.kind === "physical" && this.job.context.target.registerUnits(operand.name)?.includes(unit))
        operand.set(OperandFlag.Kill, false);
    }
  }

  /** A KILL names each of its values wherever it is. */
  writeLoose(instr: Instruction): void {
    const { file } = this;
    const { lanes } = this.job.model;
    instr.operands = instr.operands.flatMap((operand): Operand[] => {
      if (operand.kind !== "virtual") return [operand];
      const { bank } = lanes.classOf(operand.register);
      const regClass = this.job.context.target.plainClass(bank, bank.unitsPerRegister);
      const first = lanes.firstOf(operand);
      const values = [...lanes.values.subarray(first, first + lanes.widthOf(operand))].filter(
        (value) => value >= 0 && operand.isRead,
      );
      const units = values.map(
        (value) => file.locations[value] - ((file.locations[value] - bank.firstUnit) % bank.unitsPerRegister),
      );
      return regClass
        ? [...new Set(units)].map((unit) =>
            this.physical(instr, operand, regClass, unit, operand.flags & OperandFlag.Implicit),
          )
        : [];
    });
  }

  /** A use of what an earlier instruction of the same step defined: nothing can move in between. */
  writeInternalUses(instr: Instruction): void {
    const { fn, target } = this.job.context;
    const { lanes } = this.job.model;
    const { file } = this;
    const { kinds, firstOperands, endOperands } = this.job.code;
    if (!kinds.subarray(firstOperands[instr.id], endOperands[instr.id]).includes(OperandKind.Virtual)) return;
    instr.operands.forEach((operand, index) => {
      if (operand.kind !== "virtual") return;
      const whole = lanes.classOf(operand.register);
      const regClass = (operand.subreg && target.subregClass(whole, operand.subreg)) || whole;
      const first = lanes.firstOf(operand);
      const starts = new Set(
        [...lanes.values.subarray(first, first + regClass.lanes)].flatMap((value, at) =>
          value < 0 ? [] : [file.locations[value] - at],
        ),
      );
      const [start = NONE] = starts;
      if (starts.size !== 1 || !regClass.firstUnits.includes(start)) {
        throw new FunctionError(
          fn,
          "a tuple that is built inside a bundle does not fit beside the other values",
          instr,
        );
      }
      const physical = this.physical(instr, operand, regClass, start, operand.flags & ~RECOMPUTED_FLAGS);
      const def = instr.operands[tiedDefOf(target, instr, index)];
      if (def && (def.kind !== "physical" || def.nameId !== physical.nameId)) {
        throw new FunctionError(fn, "a value that is defined inside a bundle cannot be tied inside it", instr);
      }
      instr.setOperand(index, physical);
    });
  }

  /** Drops a copy that moves nothing, and returns whether it did. */
  simplifyCopy(id: number): boolean {
    const { code } = this.job;
    const { kinds, values, flags } = code;
    const first = code.firstOperands[id];
    if (kinds[first] !== OperandKind.Physical || kinds[first + 1] !== OperandKind.Physical) return false;
    const isUndefined = flags[first + 1] & OperandFlag.Undef && !this.isReserved(first);
    if (!isUndefined && values[first] !== values[first + 1]) return false;
    for (let row = first + 2; row < code.endOperands[id]; row++)
      if (flags[row] & OperandFlag.Def || !this.isReserved(row)) return false;
    if (isUndefined) {
      const instr = code.instrAt(id);
      const { annotations, line, bundled } = instr;
      const definition = new Instruction("IMPLICIT_DEF", [instr.operands[0]]);
      instr.block?.insert(Object.assign(definition, { annotations, line, bundled }), instr);
      // Removing a bundle's head makes the next instruction the head. The replacement has that place now.
      instr.bundled = true;
    }
    code.discard(id);
    return true;
  }

  /** Gives a copy within one bank the instruction for its value's class, which physical operands no longer tell. */
  chooseCopy(step: number): void {
    const { steps, context, code } = this.job;
    const { target } = context;
    const virtual = steps.uses[step];
    if (!target.carriers || target.registerParts || virtual === steps.uses[step + 1] || steps.widths[virtual] !== 1)
      return;
    const instr = code.instrAt(steps.firsts[step]);
    const [destination, source, implicit] = instr.operands;
    if (destination.kind !== "physical" || source.kind !== "physical" || implicit) return;
    const { firstUnit, unitCount } = steps.classOf(virtual).bank;
    const units = [destination, source].flatMap(({ name }) => target.registerUnits(name) ?? []);
    if (units.length !== 2 || units[0] === units[1]) return;
    if (units.some((unit) => unit < firstUnit || unit >= firstUnit + unitCount)) return;
    instr.replaceBy(target.carriers.copy(destination, source, this.job.classOf(steps.lanes[virtual])));
  }

  /** Says of a result that leaves the rest of its value's register alone that all of that is now defined, as LLVM does. */
  private noteWholeResult(def: number, start: number): void {
    const { steps, code, context } = this.job;
    const instr = code.instrAt(steps.owners[def]);
    const result = instr.operands[steps.indices[def]] as PhysicalOperand;
    if (context.target.registerParts?.restAfter(instr, result) !== "kept") return;
    const name = context.target.registerName(this.job.classOf(steps.lanes[def]), start);
    instr.addOperand(new PhysicalOperand(name, OperandFlag.Implicit | (result.flags & ~OperandFlag.Renamable)));
  }

  /** llc folds a mask into its terminator only if that kills it. */
  private isOnlyReader(step: number, id: number): boolean {
    const { uses, defs, owners } = this.job.steps;
    const { bundled, nexts } = this.job.code;
    if (bundled[id] || (nexts[id] >= 0 && bundled[nexts[id]])) return false;
    return owners.subarray(uses[step], defs[step]).every((owner) => owner === id);
  }

  /** LLVM may split an instruction that names a register twice, and then expects only one of them to be killed. */
  private isNamedEarlier(step: number, use: number): boolean {
    const { steps, values } = this.job;
    for (let other = steps.uses[step]; other < steps.defs[step]; other++)
      if (steps.indices[other] < steps.indices[use] && values[steps.lanes[other]] === values[steps.lanes[use]])
        return true;
    return false;
  }

  private isReserved(row: number): boolean {
    const { code, context } = this.job;
    if (code.kinds[row] !== OperandKind.Physical) return false;
    const units = context.target.registerUnits(REGISTER_NAMES.names[code.values[row]]) ?? [];
    return units.every((unit) => context.target.isReserved(unit));
  }

  private renamableIn(id: number): number {
    return this.infos[id]?.hasFixedOperands ? 0 : OperandFlag.Renamable;
  }

  private physical(
    instr: Instruction,
    operand: VirtualOperand,
    regClass: RegClass,
    start: number,
    flags: number,
  ): PhysicalOperand {
    const physical = new PhysicalOperand(
      this.job.context.target.registerName(regClass, start),
      flags | this.renamableIn(instr.id),
    );
    physical.tiedTo = operand.tiedTo;
    return physical;
  }
}

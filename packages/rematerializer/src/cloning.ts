import {
  type Instruction,
  type MachineFunction,
  OperandFlag,
  Operands,
  VirtualOperand,
  type VirtualRegister,
  withoutDebugNumber,
} from "@ssara/mir-ir/internal";
import type { Place } from "./place.js";
import type { Region } from "./regions.js";
import type { RegisterGraph } from "./register-graph.js";
import type { DependencyChoices, RematRegister } from "./remat-register.js";

/** Makes and unmakes clones. The {@link Rematerializer} decides which. */
export class Cloner {
  constructor(
    private readonly fn: MachineFunction,
    private readonly graph: RegisterGraph,
  ) {}

  /** The recomputable registers that the definitions read, each once. */
  dependenciesOf(handle: RematRegister): RematRegister[] {
    const found: RematRegister[] = [];
    for (const { operands } of handle.definitions) {
      for (const operand of operands) {
        const dependency = operand.kind === "virtual" && !operand.isDef && this.graph.handleOf(operand.register);
        if (dependency && dependency !== handle && !found.includes(dependency)) found.push(dependency);
      }
    }
    return found;
  }

  /** What must be cloned for the root, each once and after what it reads. The root is last. */
  listClones(root: RematRegister, choices: DependencyChoices): RematRegister[] {
    const order: RematRegister[] = [];
    const seen = new Set([root]);
    const stack = [{ handle: root, pending: this.dependenciesOf(root).reverse() }];
    while (stack.length > 0) {
      const { handle, pending } = stack[stack.length - 1];
      const next = pending.pop();
      if (!next) {
        order.push(handle);
        stack.pop();
      } else if (!choices.has(next) && !seen.has(next)) {
        seen.add(next);
        stack.push({ handle: next, pending: this.dependenciesOf(next).reverse() });
      }
    }
    return order;
  }

  /** Why one register cannot be cloned at the place, given that the dependencies without a choice are. */
  obstacleTo(handle: RematRegister, place: Place, choices: DependencyChoices): string | undefined {
    const { availability, mobility } = this.graph;
    const { name } = handle.register;
    if (mobility.isMasked(handle.register) && !availability.isAwake(place)) {
      return `%${name} would miss threads that are switched off there`;
    }
    for (const instr of handle.definitions) {
      if (!mobility.isHarmlessAt(instr, place.block, place.position)) {
        return `%${name} would overwrite a live register or split a bundle`;
      }
      for (const operand of instr.operands) {
        if (operand.kind === "physical" && operand.isRead && !availability.hasState(instr, operand, place)) {
          return `%${name} reads $${operand.name}, which may have changed there`;
        }
        if (operand.kind !== "virtual" || !operand.isRead || operand.register === handle.register) continue;
        const dependency = this.graph.handleOf(operand.register);
        const chosen = dependency && choices.get(dependency);
        if (dependency && !chosen) continue;
        const isAvailable =
          chosen && chosen !== dependency
            ? this.reaches(chosen, place) && !availability.driftsApart(chosen.register, instr, place)
            : availability.hasInput(instr, operand, place);
        if (!isAvailable) return `%${name} reads %${(chosen ?? operand).register.name}, which is not available there`;
      }
    }
    return undefined;
  }

  /** Whether the register may be read at the place. */
  reaches({ register, definitions, origin }: RematRegister, place: Place): boolean {
    const { availability, mobility } = this.graph;
    const last = definitions[definitions.length - 1];
    if (!availability.dominates(last, place)) return false;
    return !origin || !mobility.isMasked(register) || availability.coversThreads(last, place);
  }

  clone(
    model: RematRegister,
    region: Region,
    position: Instruction | undefined,
    choices: DependencyChoices,
  ): RematRegister {
    const register = this.twinOf(model.register);
    const definitions = model.definitions.map((original) => {
      const instr = withoutDebugNumber(original.clone());
      for (const operand of instr.operands) {
        if (operand.kind === "physical")
          operand.set(operand.isDef ? OperandFlag.Dead : OperandFlag.Kill, operand.isDef);
        if (operand.kind !== "virtual") continue;
        operand.set(OperandFlag.Kill, false);
        if (operand.register === model.register) operand.register = register;
        else if (operand.isDef) operand.register = this.twinOf(operand.register);
        else {
          const dependency = this.graph.handleOf(operand.register);
          operand.register = (dependency && choices.get(dependency)?.register) ?? operand.register;
          this.clearKills(operand.register);
        }
      }
      return instr;
    });
    const origin = model.origin ?? model;
    const clone = { register, definitions, region, origin };
    this.graph.addClone(clone, origin);
    this.graph.insert(clone, [...definitions.slice(1), position]);
    return clone;
  }

  /** Makes the operand in a row name another register, without a kill flag. */
  redirect(row: number, register: VirtualRegister): void {
    const instr = this.graph.userOf(row);
    const index = this.graph.table.rows.indices[row];
    const { flags, subreg, tiedTo } = instr.operands[index] as VirtualOperand;
    const operand = new VirtualOperand(register, flags & ~OperandFlag.Kill, subreg);
    operand.tiedTo = tiedTo;
    this.graph.setOperand(instr, index, operand);
  }

  /** For a register whose life gets longer. */
  clearKills(register: VirtualRegister): void {
    const { code } = this.fn;
    const { rows } = this.graph.table;
    const isKill = (row: number): boolean =>
      (code.flags[code.firstOperands[rows.owners[row]] + rows.indices[row]] & OperandFlag.Kill) !== 0;
    for (const row of this.graph.rowsOf(register, isKill)) this.redirect(row, register);
  }

  /** Deletes the register if nothing uses it, then what only it used: always a user before its dependency. */
  deleteIfUnused(root: RematRegister): void {
    const work = [root];
    for (let handle = work.pop(); handle; handle = work.pop()) {
      if (!handle.definitions[0].block || this.graph.hasUserBeside(handle.register.id, handle.definitions)) continue;
      for (const dependency of this.dependenciesOf(handle)) work.push(dependency);
      this.rescueDebugValues(handle);
      this.graph.erase(handle);
    }
  }

  /** A debug value follows its value to a clone that stands above it, or else has none. */
  private rescueDebugValues(handle: RematRegister): void {
    const { graph } = this;
    const clones = graph.clonesOf(handle.origin ?? handle);
    for (const result of handle.definitions.flatMap(({ operands }) => operands)) {
      if (result.kind !== "virtual" || !result.isDef) continue;
      for (const row of graph.rowsOf(result.register, (each) => graph.userOf(each).isDebug)) {
        const isHeir = (clone: RematRegister): boolean => clone !== handle && this.reaches(clone, graph.placeOf(row));
        const heir = result.register === handle.register ? clones.findLast(isHeir) : undefined;
        if (heir) this.redirect(row, heir.register);
        else graph.setOperand(graph.userOf(row), graph.table.rows.indices[row], Operands.text("$noreg"));
      }
    }
  }

  private twinOf({ className, type }: VirtualRegister): VirtualRegister {
    const twin = this.fn.createRegister(className);
    twin.type = type;
    return twin;
  }
}

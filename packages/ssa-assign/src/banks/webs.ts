import {
  type Bank,
  blockFrequencies,
  byOpcode,
  type FunctionContext,
  type FunctionTable,
  functionTable,
  type Instruction,
  loopForest,
  Op,
  OperandFlag,
  type RegClass,
  type Target,
  Trait,
  tiedDefOf,
  type VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";

/** A register that could live in its bank's overflow bank. */
export interface Member {
  readonly register: VirtualRegister;
  /** Its class there. */
  readonly other: RegClass;
  /** The rows of the operands that name it, definitions first. */
  readonly rows: readonly number[];
  /** Those of them that would then need a copy. */
  readonly copied: readonly number[];
  /** The instructions that would then take another form, with that form's opcode. */
  readonly reformed: readonly (readonly [Instruction, string])[];
}

/** Registers that change banks together or not at all, such as the accumulators of a chain of matrix instructions. */
export interface Web {
  readonly members: Member[];
  /** The lanes that would be copied between the banks, less those that no longer are, by block frequency. */
  cost: number;
  /** What one reload of it from the other bank would copy, in the most frequent block that could use it there. */
  reloadCost: number;
  /** Triples of a first sample, the sample after the last, and how many of its lanes are live at those. */
  readonly runs: number[];
}

/** What an operand needs if its register changes banks: nothing, a copy, or what cannot be had. Else another opcode. */
type Need = "nothing" | "copy" | "impossible" | { readonly opcode: string };

/** Finds the webs that could move from one bank to the other. */
export class WebFinder {
  private readonly target: Target;
  private readonly table: FunctionTable;
  /** By opcode, then by operand index. */
  private readonly knownNeeds = byOpcode((): (Need | undefined)[] => []);
  private readonly otherClasses = new Map<RegClass, RegClass | undefined>();
  /** By register id. */
  private members: (Member | undefined)[] = [];

  constructor(
    private readonly context: FunctionContext,
    private readonly usual: Bank,
    private readonly other: Bank,
  ) {
    this.target = context.target;
    this.table = context.get(functionTable);
  }

  find(): Web[] {
    const members = this.context.fn.registers.map((register) => this.memberFor(register));
    this.members = members;
    const webs: Web[] = [];
    /** By register id, the first register of the latest web that took it in. */
    const firsts = members.map(() => -1);
    for (let first = 0; first < members.length; first++) {
      if (!members[first] || firsts[first] >= 0) continue;
      const ids = [first];
      firsts[first] = first;
      const add = (id: number): void => {
        if (firsts[id] !== first) ids.push(id);
        firsts[id] = first;
      };
      const web: Member[] = [];
      for (const id of ids) {
        const member = members[id];
        if (!member) continue;
        web.push(member);
        this.findPartners(member, add);
      }
      if (web.length === ids.length) webs.push(this.priced(web, (id) => firsts[id] === first));
    }
    return webs;
  }

  private instrAt(row: number): Instruction {
    return this.table.instrs[this.table.rows.owners[row]] as Instruction;
  }

  private otherClassOf(regClass: RegClass): RegClass | undefined {
    const { target, otherClasses } = this;
    if (!otherClasses.has(regClass)) {
      const [, choice] = regClass.choices ?? [];
      const other = choice ? target.regClass(choice) : target.plainClass(this.other, regClass.lanes);
      otherClasses.set(regClass, other && other.lanes <= target.budget(this.other).units.length ? other : undefined);
    }
    return otherClasses.get(regClass);
  }

  private memberFor(register: VirtualRegister): Member | undefined {
    const { rows, traits, lanes } = this.table;
    const head = rows.heads[register.id];
    const regClass = head < 0 ? undefined : lanes.classOf(register);
    const other = regClass?.bank === this.usual ? this.otherClassOf(regClass) : undefined;
    if (!other) return undefined;
    const isEither = regClass?.choices?.[1] !== undefined;
    // Most registers are named only by instructions that would need a copy, and are refused before anything is listed.
    let isWelcome = isEither;
    for (let row = head; row >= 0 && !isWelcome; row = rows.next[row]) {
      if (traits[rows.owners[row]] & Trait.Debug) continue;
      const need = this.needOf(row, other);
      if (need === "impossible") return undefined;
      isWelcome = need !== "copy" && (this.instrAt(row).opcodeId !== Op.Copy || this.copiesOtherBank(row));
    }
    if (!isWelcome) return undefined;
    const own: number[] = [];
    for (const role of [OperandFlag.Def, 0]) {
      for (let row = head; row >= 0; row = rows.next[row])
        if ((rows.flags[row] & OperandFlag.Def) === role && !(traits[rows.owners[row]] & Trait.Debug)) own.push(row);
    }
    const copied: number[] = [];
    const reformed: [Instruction, string][] = [];
    for (const row of own) {
      const need = isEither ? "nothing" : this.needOf(row, other);
      if (need === "impossible" || (typeof need === "string" && this.sharesBank(row))) return undefined;
      if (need === "copy") copied.push(row);
      else if (need !== "nothing") reformed.push([this.instrAt(row), need.opcode]);
    }
    return { register, other, rows: own, copied, reformed };
  }

  private copiesOtherBank(row: number): boolean {
    const { rows, lanes, firstRows } = this.table;
    const first = firstRows[rows.owners[row]];
    return lanes.banks[rows.lanes[row === first ? row + 1 : first]] === this.other.index;
  }

  private needOf(row: number, other: RegClass): Need {
    const { target, table } = this;
    const instr = this.instrAt(row);
    const index = table.rows.indices[row];
    const operand = instr.operands[index] as VirtualOperand;
    if (operand.has(OperandFlag.Implicit) || instr.bundled || instr.next?.bundled) return "impossible";
    if (instr.opcodeId === Op.ImplicitDef) return "nothing";
    if (instr.opcodeId === Op.Copy) {
      const partner = instr.operands[1 - index];
      return partner.kind === "virtual" && table.lanes.classOf(partner.register).bank.masked ? "nothing" : "copy";
    }
    const part = operand.subreg ? target.subregClass(other, operand.subreg) : other;
    if (!part) return "impossible";
    const needs = this.knownNeeds(instr);
    const need = needs[index] ?? this.findNeed(instr, index, part);
    needs[index] = need;
    // A copy beside the instruction reaches only the threads that are on.
    return need === "copy" && table.traits[instr.id] & (Trait.ChangesMask | Trait.WholeWave) ? "impossible" : need;
  }

  private findNeed(instr: Instruction, index: number, part: RegClass): Need {
    const { target } = this;
    const name = target.registerName(part, part.firstUnits[0]);
    const fits = target.fitsOperand?.(instr.opcode, index, name);
    if (fits) return "nothing";
    const form = target
      .variantsOf?.(instr)
      .find(
        ({ opcode, operands }) =>
          operands.every((each, at) => each === instr.operands[at]) && target.fitsOperand?.(opcode, index, name),
      );
    if (form) return { opcode: form.opcode };
    const info = target.opcode(instr.opcode);
    const isPlain = info && !info.isConvergent && !info.hasSideEffects && !info.isTerminator && !info.isCall;
    return fits === false && isPlain ? "copy" : "impossible";
  }

  /** Finds the registers that must go with it, since they change an instruction's form too, or should, for a copy in a loop. */
  private findPartners({ rows: own, reformed }: Member, visit: (id: number) => void): void {
    const { target, context, members } = this;
    const { rows, lanes, firstRows, endRows } = this.table;
    for (const row of own) {
      const { id, opcodeId, block } = this.instrAt(row);
      if (opcodeId !== Op.Copy || !block || !context.get(loopForest).loopOf(block)) continue;
      for (let at = firstRows[id]; at < endRows[id]; at++) if (members[rows.registers[at]]) visit(rows.registers[at]);
    }
    for (const [{ operands }, form] of reformed) {
      operands.forEach((operand, index) => {
        if (operand.kind !== "virtual") return;
        const whole = lanes.classOf(operand.register);
        const part = operand.subreg ? target.subregClass(whole, operand.subreg) : whole;
        if (part && target.fitsOperand?.(form, index, target.registerName(part, part.firstUnits[0])) === false)
          visit(operand.register.id);
      });
    }
  }

  private priced(members: Member[], includes: (id: number) => boolean): Web {
    const { lanes, rows } = this.table;
    const frequencies = this.context.get(blockFrequencies);
    const web = { members, cost: 0, reloadCost: 0, runs: [] };
    for (const { register, rows: own, copied } of members) {
      let copies = 0;
      for (const row of own) {
        const { opcodeId, operands, block } = this.instrAt(row);
        const frequency = frequencies[block?.index ?? 0];
        const partner = opcodeId === Op.Copy ? operands[1 - rows.indices[row]] : undefined;
        const weight = frequency * lanes.widthOf(operands[rows.indices[row]] as VirtualOperand);
        if (copied[copies] === row) {
          web.cost += weight;
          copies++;
        } else if (partner?.kind !== "virtual")
          web.reloadCost = Math.max(web.reloadCost, frequency * lanes.sizeOf(register));
        else if (!includes(partner.register.id))
          web.cost += lanes.classOf(partner.register).bank === this.other ? -weight : weight;
      }
    }
    return web;
  }

  /** A PHI or a REG_SEQUENCE moves nothing, and a tie needs one register: their operands must be in one bank. */
  private sharesBank(row: number): boolean {
    const { rows, traits } = this.table;
    const instr = this.instrAt(row);
    if (instr.isPhi || instr.opcodeId === Op.RegSequence) return true;
    if (!(traits[instr.id] & Trait.Tied)) return false;
    const index = rows.indices[row];
    return instr.operands.some((_, use) => {
      const def = tiedDefOf(this.target, instr, use);
      const partner = instr.operands[def === index ? use : use === index ? def : -1];
      return partner !== undefined && !(partner.kind === "virtual" && partner.register.id === rows.registers[row]);
    });
  }
}

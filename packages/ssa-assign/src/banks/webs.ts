import {
  type Bank,
  blockFrequencies,
  type FunctionContext,
  functionTable,
  type Instruction,
  loopForest,
  type Mention,
  OperandFlag,
  type RegClass,
  type Target,
  Trait,
  tiedDefOf,
  type VirtualRegister,
} from "@ssara/mir-ir";

/** A register that could live in its bank's overflow bank. */
export interface Member {
  readonly register: VirtualRegister;
  /** Its class there. */
  readonly other: RegClass;
  /** The operands that would then need a copy. */
  readonly copied: readonly Mention[];
  /** The instructions that would then take another form, with that form's opcode. */
  readonly reformed: ReadonlyMap<Instruction, string>;
}

/** Registers that change banks together or not at all, such as the accumulators of a chain of matrix instructions. */
export interface Web {
  readonly members: Member[];
  /** The lanes that would be copied between the banks, less those that no longer are, by block frequency. */
  cost: number;
  /** What one reload of it from the other bank would copy, in the most frequent block that could use it there. */
  reloadCost: number;
}

/** What an operand needs if its register changes banks: nothing, a copy, or what cannot be had. Else another opcode. */
type Need = "nothing" | "copy" | "impossible" | { readonly opcode: string };

/** Finds the webs that could move from one bank to the other. */
export class WebFinder {
  private readonly target: Target;
  private readonly knownNeeds = new Map<string, Need>();

  constructor(
    private readonly context: FunctionContext,
    private readonly usual: Bank,
    private readonly other: Bank,
  ) {
    this.target = context.target;
  }

  find(): Web[] {
    const members = new Map<VirtualRegister, Member>();
    for (const register of this.context.fn.registers) {
      const member = this.memberFor(register);
      if (member) members.set(register, member);
    }
    const webs: Web[] = [];
    const seen = new Set<VirtualRegister>();
    for (const first of members.keys()) {
      if (seen.has(first)) continue;
      const registers = new Set([first]);
      for (const register of registers) {
        seen.add(register);
        for (const partner of this.partnersOf(register, members)) registers.add(partner);
      }
      const web = [...registers].flatMap((register) => members.get(register) ?? []);
      if (web.length === registers.size) webs.push(this.priced(web, registers));
    }
    return webs;
  }

  private mentionsOf(register: VirtualRegister): Mention[] {
    const table = this.context.get(functionTable);
    return [...table.defsOf(register), ...table.usesOf(register)].filter(({ instr }) => !instr.isDebug);
  }

  private memberFor(register: VirtualRegister): Member | undefined {
    const { target } = this;
    const regClass = target.regClass(register.className);
    if (regClass?.bank !== this.usual) return undefined;
    const [, choice] = regClass.choices ?? [];
    const other = choice ? target.regClass(choice) : target.plainClass(this.other, regClass.lanes);
    if (!other || target.budget(this.other).units.length < other.lanes) return undefined;
    const copied: Mention[] = [];
    const reformed = new Map<Instruction, string>();
    let isWelcome = choice !== undefined;
    for (const mention of this.mentionsOf(register)) {
      const need = choice ? "nothing" : this.needOf(mention, other);
      if (need === "impossible" || (typeof need === "string" && sharesBank(target, mention))) return undefined;
      if (need === "copy") copied.push(mention);
      else if (need !== "nothing") reformed.set(mention.instr, need.opcode);
      isWelcome ||= need !== "copy" && mention.instr.opcode !== "COPY";
    }
    return isWelcome ? { register, other, copied, reformed } : undefined;
  }

  private needOf({ instr, operand, index }: Mention, other: RegClass): Need {
    const { target } = this;
    if (operand.has(OperandFlag.Implicit) || instr.bundled || instr.next?.bundled) return "impossible";
    if (instr.opcode === "IMPLICIT_DEF") return "nothing";
    if (instr.opcode === "COPY") {
      const partner = instr.operands[1 - index];
      const isVector = partner.kind === "virtual" && target.regClass(partner.register.className)?.bank.masked;
      return isVector ? "nothing" : "copy";
    }
    const part = operand.subreg ? target.subregClass(other, operand.subreg) : other;
    if (!part) return "impossible";
    const key = `${instr.opcode} ${index}`;
    const need = this.knownNeeds.get(key) ?? this.findNeed(instr, index, part);
    this.knownNeeds.set(key, need);
    // A copy beside the instruction reaches only the threads that are on.
    const { traits } = this.context.get(functionTable);
    return need === "copy" && traits[instr.id] & (Trait.ChangesMask | Trait.WholeWave) ? "impossible" : need;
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

  /** The registers that must go with this one, since they change an instruction's form too, or should, for a copy in a loop. */
  private partnersOf(register: VirtualRegister, members: ReadonlyMap<VirtualRegister, Member>): VirtualRegister[] {
    const { target } = this;
    const member = members.get(register);
    const partners: VirtualRegister[] = [];
    for (const { instr } of member ? this.mentionsOf(register) : []) {
      const form = member?.reformed.get(instr);
      const isHotCopy = instr.opcode === "COPY" && instr.block && this.context.get(loopForest).loopOf(instr.block);
      instr.operands.forEach((operand, index) => {
        if (operand.kind !== "virtual") return;
        if (isHotCopy && members.has(operand.register)) partners.push(operand.register);
        const whole = form ? target.regClass(operand.register.className) : undefined;
        const part = whole && operand.subreg ? target.subregClass(whole, operand.subreg) : whole;
        if (form && part && target.fitsOperand?.(form, index, target.registerName(part, part.firstUnits[0])) === false)
          partners.push(operand.register);
      });
    }
    return partners;
  }

  private priced(members: Member[], registers: ReadonlySet<VirtualRegister>): Web {
    const { context, target } = this;
    const { lanes } = context.get(functionTable);
    const frequencies = context.get(blockFrequencies);
    const web = { members, cost: 0, reloadCost: 0 };
    for (const { register, copied } of members) {
      const needsCopy = new Set(copied.map(({ operand }) => operand));
      for (const { instr, operand, index } of this.mentionsOf(register)) {
        const frequency = frequencies[instr.block?.index ?? 0];
        const partner = instr.opcode === "COPY" ? instr.operands[1 - index] : undefined;
        const weight = frequency * lanes.widthOf(operand);
        if (needsCopy.has(operand)) web.cost += weight;
        else if (partner?.kind !== "virtual")
          web.reloadCost = Math.max(web.reloadCost, frequency * lanes.sizeOf(register));
        else if (!registers.has(partner.register))
          web.cost += target.regClass(partner.register.className)?.bank === this.other ? -weight : weight;
      }
    }
    return web;
  }
}

/** A PHI or a REG_SEQUENCE moves nothing, and a tie needs one register: their operands must be in one bank. */
function sharesBank(target: Target, { instr, operand, index }: Mention): boolean {
  if (instr.isPhi || instr.opcode === "REG_SEQUENCE") return true;
  return instr.operands.some((_, use) => {
    const def = tiedDefOf(target, instr, use);
    const partner = instr.operands[def === index ? use : use === index ? def : -1];
    return partner !== undefined && !(partner.kind === "virtual" && partner.register === operand.register);
  });
}

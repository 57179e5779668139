import {
  type Bank,
  blockFrequencies,
  type FunctionContext,
  type Instruction,
  liveness,
  type Mention,
  type Pass,
  pressure,
  type RegClass,
  type Target,
  tiedDefOf,
  useDef,
  type VirtualRegister,
} from "@ssara/mir-ir";

/** A register that either of two banks can hold. */
interface Flexible {
  readonly register: VirtualRegister;
  readonly usual: RegClass;
  readonly other: RegClass;
}

/** Each round moves registers away from the worst point. The spiller deals with whatever these leave. */
const MOST_ROUNDS = 8;

/**
 * The pass `choose-banks`: settles the bank of each register whose class spans two. It goes with most of its copies,
 * and else stays in the usual bank unless that is over its budget while the other has room. It runs before
 * `rebuild-ssa`, when one register still stands for a whole web.
 */
export function chooseBanksPass(): Pass {
  return {
    name: "choose-banks",
    run(context) {
      const flexible = findFlexible(context);
      if (flexible.length === 0) return "unchanged";
      const rest = new Map<VirtualRegister, Flexible>();
      for (const each of flexible) {
        if (pullOfCopies(context, each) > 0) each.register.className = each.other.name;
        else rest.set(each.register, each);
      }
      for (let round = 0; round < MOST_ROUNDS && rest.size > 0; round++) {
        context.invalidate();
        if (!relieveWorstPoint(context, rest)) break;
      }
      return undefined;
    },
  };
}

function findFlexible(context: FunctionContext): Flexible[] {
  const { fn, target } = context;
  const flexible: Flexible[] = [];
  if (!target.banks.some(({ overflow }) => overflow)) return flexible;
  for (const register of fn.registers) {
    const choices = target.regClass(register.className)?.choices;
    const [usual, other] = choices && choices.length > 1 ? choices.map((name) => target.regClass(name)) : [];
    if (!usual || !other || target.budget(other.bank).units.length < other.lanes) continue;
    const mentions = context.get(useDef);
    const isBound = [...mentions.defsOf(register), ...mentions.usesOf(register)].some((mention) =>
      sharesBank(target, mention),
    );
    if (!isBound) flexible.push({ register, usual, other });
  }
  return flexible;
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

/** How much more often it is copied to and from the other bank than the usual one. */
function pullOfCopies(context: FunctionContext, { register, usual, other }: Flexible): number {
  const { target } = context;
  const mentions = context.get(useDef);
  let pull = 0;
  for (const { instr, index } of [...mentions.defsOf(register), ...mentions.usesOf(register)]) {
    const partner = instr.opcode === "COPY" ? instr.operands[1 - index] : undefined;
    const regClass = partner?.kind === "virtual" ? target.regClass(partner.register.className) : undefined;
    if (!regClass || regClass.choices || !instr.block) continue;
    pull +=
      (Number(regClass.bank === other.bank) - Number(regClass.bank === usual.bank)) *
      context.get(blockFrequencies)[instr.block.index];
  }
  return pull;
}

/** Moves registers that are live at the point of highest pressure, the widest first. Returns whether any moved. */
function relieveWorstPoint(context: FunctionContext, flexible: Map<VirtualRegister, Flexible>): boolean {
  const [{ usual, other }] = flexible.values();
  const load = context.get(pressure);
  const over = (bank: Bank): number => load.peak(bank) - context.target.budget(bank).units.length;
  let excess = over(usual.bank);
  let room = -over(other.bank);
  const block = context.fn.blocks.find((each) => load.peakIn(each, usual.bank) === load.peak(usual.bank));
  if (excess <= 0 || room <= 0 || !block) return false;
  let worst: Instruction | undefined;
  load.walkBackwards(block, (instr, live) => {
    if (live[usual.bank.index] === load.peak(usual.bank)) worst = instr;
  });
  const analysis = context.get(liveness);
  const live = new Set(analysis.liveOut(block));
  for (let instr = block.last; worst && instr && instr.next !== worst; instr = instr.previous) {
    analysis.forEachWrite(instr, (value) => live.delete(value));
    analysis.forEachRead(instr, (value) => live.add(value));
  }
  const candidates = [...new Set([...live].map((value) => flexible.get(analysis.lanes.registerOf(value))))].filter(
    (each) => each !== undefined,
  );
  const { size } = flexible;
  for (const each of candidates.sort((a, b) => b.usual.lanes - a.usual.lanes || a.register.id - b.register.id)) {
    if (excess <= 0 || each.other.lanes > room) continue;
    each.register.className = each.other.name;
    flexible.delete(each.register);
    excess -= each.usual.lanes;
    room -= each.other.lanes;
  }
  return flexible.size < size;
}

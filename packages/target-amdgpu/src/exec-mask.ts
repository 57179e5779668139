import {
  type Block,
  byOpcode,
  Instruction,
  isRegister,
  type MachineFunction,
  type MaskEffect,
  type MaskModel,
  Op,
  type Operand,
  OperandFlag,
  OperandKind,
  Operands,
  PhysicalOperand,
  REGISTER_NAMES,
  type RegisterOperand,
  type ThreadAccess,
  VirtualOperand,
} from "@ssara/mir-ir/internal";
import { isAssembly } from "./assembly.js";
import { assemblyChangesExec } from "./assembly-state.js";
import { type Machine, opcodeFact } from "./machine.js";
import type { OpcodeTable } from "./opcodes.js";

/** Opcodes whose effect on EXEC does not depend on their operands. */
const FIXED_EFFECTS: readonly (readonly [RegExp, MaskEffect])[] = [
  [/^ENTER_STRICT_/, "enter-whole-wave"],
  [/^EXIT_STRICT_/, "leave-whole-wave"],
  [/^(S_(AND|ANDN1)_(SAVE|WR)EXEC_|V_CMPS?X_|SI_(IF|LOOP|DEMOTE_I1)$)/, "narrow"],
  [/^(S_(OR|ORN1)_SAVEEXEC_|SI_END_CF$)/, "restore"],
];
const WRITES_IDLE_THREADS = /^(V_SET_INACTIVE_|WWM_COPY$|SI_SPILL_WWM_\w+_RESTORE$|SI_SPILL_S32_TO_VGPR$)/;
const BRANCHES_IF_NONE_ON = new Set(["S_CBRANCH_EXECZ", "SI_IF", "SI_ELSE"]);
const BRANCHES_IF_ANY_ON = new Set(["S_CBRANCH_EXECNZ", "SI_WATERFALL_LOOP", "SI_LOOP"]);

const fixedEffectOf = byOpcode((name) => FIXED_EFFECTS.find(([names]) => names.test(name))?.[1]);
const writesIdleThreads = byOpcode((name) => WRITES_IDLE_THREADS.test(name));
const movesAllThreads = byOpcode((name) => name === "WWM_COPY" || name.startsWith("SI_SPILL_WWM_"));
/** These may change EXEC without naming it. */
const hidesEffect = byOpcode((name) => /^(G_INTRINSIC_W_SIDE_EFFECTS$|INLINEASM|SI_KILL_)/.test(name));
const readsQuads = opcodeFact((name, opcode) => opcode(name)?.flags.has("WQM") ?? false);

const isExec = REGISTER_NAMES.facts((name) => name.startsWith("exec"));

function namesExec(operand: Operand | undefined): boolean {
  return operand?.kind === "physical" && isExec(operand.nameId);
}

/** In generic MIR, this intrinsic stands for `SI_IF`. */
function namesIf(operand: Operand): boolean {
  return operand.kind === "text" && operand.text === "intrinsic(@llvm.amdgcn.if)";
}

/** The columns rule it out for most instructions, whose operands then need no objects. */
function mayWriteExec({ code, id, opcodeId }: Instruction): boolean {
  if (!code) return true;
  const { kinds, flags, values } = code;
  for (let at = code.firstOperands[id]; at < code.endOperands[id]; at++) {
    const mayBeResult = flags[at] & OperandFlag.Def || opcodeId === Op.Copy;
    if (mayBeResult && kinds[at] === OperandKind.Physical && isExec(values[at])) return true;
  }
  return false;
}

/** Whether the instruction changes EXEC. A copy of EXEC claims to, only to keep its place in the schedule. */
export function writesExec(instr: Instruction): boolean {
  if (!mayWriteExec(instr)) return false;
  const { opcodeId, operands } = instr;
  if (opcodeId === Op.Copy) return namesExec(operands[0]);
  for (let index = 0, count = operands.length; index < count; index++) {
    const operand = operands[index];
    if (operand.kind === "physical" && operand.flags & OperandFlag.Def && namesExec(operand)) return true;
  }
  return false;
}

function previousWriter(instr: Instruction): Instruction | undefined {
  let previous = instr.previous;
  while (previous && !writesExec(previous)) previous = previous.previous;
  return previous;
}

function targetOf(branch: Instruction): Block | undefined {
  for (const operand of branch.operands) if (operand.kind === "block") return operand.block;
  return undefined;
}

/** What LLVM's lowering of divergent control flow does with EXEC. */
export class ExecMask implements MaskModel {
  readonly writesIdleThreads: (instr: Instruction) => boolean = writesIdleThreads;
  readonly movesAllThreads: (instr: Instruction) => boolean = movesAllThreads;
  readonly readsQuads: (instr: Instruction) => boolean;
  private readonly fn: MachineFunction;
  private readonly opcode: OpcodeTable;

  constructor(
    { fn, opcode, subtarget }: Machine,
    readonly units: readonly number[],
    readonly reserveWholeWave: (name: string) => void,
  ) {
    this.fn = fn;
    this.opcode = opcode;
    this.readsQuads = readsQuads(subtarget.processor);
  }

  effectOf(instr: Instruction): MaskEffect | undefined {
    if (hidesEffect(instr)) {
      if (instr.opcode.startsWith("SI_KILL_")) return "narrow";
      if (!isAssembly(instr)) return instr.operands.some(namesIf) ? "narrow" : undefined;
      if (assemblyChangesExec(instr)) return "replace";
    }
    return writesExec(instr) ? (fixedEffectOf(instr) ?? this.effectOfOperands(instr)) : undefined;
  }

  idleSuccessor(block: Block): Block | undefined {
    if (block.successors.length < 2) return undefined;
    let first: Instruction | undefined;
    for (let instr = block.last; instr && this.endsBlock(instr); instr = instr.previous) first = instr;
    const takenWithThreads: (Block | undefined)[] = [];
    let testsMask = false;
    let threadsGoOn = true;
    for (let instr = first; instr && threadsGoOn; instr = instr.next) {
      testsMask ||= BRANCHES_IF_NONE_ON.has(instr.opcode) || BRANCHES_IF_ANY_ON.has(instr.opcode);
      if (BRANCHES_IF_NONE_ON.has(instr.opcode)) continue;
      takenWithThreads.push(targetOf(instr));
      threadsGoOn = !BRANCHES_IF_ANY_ON.has(instr.opcode) && !this.opcode(instr.opcode)?.isBarrier;
    }
    if (threadsGoOn) takenWithThreads.push(block.parent.blocks[block.index + 1]);
    return testsMask ? block.successors.find((successor) => !takenWithThreads.includes(successor)) : undefined;
  }

  completesQuads({ opcode, operands }: Instruction): boolean {
    return opcode.startsWith("S_WQM_") && namesExec(operands[0]);
  }

  /** Moves, since the other ways to switch threads on destroy SCC. */
  inAllThreads(code: readonly Instruction[]): Instruction[] {
    const [exec, move, className] =
      this.units.length > 1 ? ["exec", "S_MOV_B64", "sreg_64_xexec"] : ["exec_lo", "S_MOV_B32", "sreg_32_xm0_xexec"];
    const saved = this.fn.createRegister(className);
    const setMask = (source: Operand): Instruction =>
      new Instruction(move, [new PhysicalOperand(exec, OperandFlag.Def), source]);
    return [
      new Instruction("COPY", [new VirtualOperand(saved, OperandFlag.Def), new PhysicalOperand(exec)]),
      setMask(Operands.immediate(-1)),
      ...code,
      setMask(new VirtualOperand(saved)),
    ];
  }

  activeInputOf({ opcode, operands: [, , source] }: Instruction): RegisterOperand | undefined {
    return opcode === "V_SET_INACTIVE_B32" && source && isRegister(source) ? source : undefined;
  }

  /** LLVM puts the saved mask in the place of an undefined operand, and leaves that operand's flag as it was. */
  savedMaskInputOf({ opcode, operands }: Instruction): RegisterOperand | undefined {
    const saved = opcode === "V_SET_INACTIVE_B32" ? operands[5] : undefined;
    return saved && isRegister(saved) ? saved : undefined;
  }

  /** LLVM lowers `SI_ELSE` to a restore at the top of its block and a narrowing in its place. */
  restoredAtBlockStart({ opcode, operands }: Instruction): RegisterOperand | undefined {
    const saved = opcode === "SI_ELSE" ? operands[1] : undefined;
    return saved && isRegister(saved) ? saved : undefined;
  }

  threadAccessOf({ opcode, operands }: Instruction): ThreadAccess | undefined {
    if (opcode !== "SI_SPILL_S32_TO_VGPR" && opcode !== "SI_RESTORE_S32_FROM_VGPR") return undefined;
    const [result, source, thread] = operands;
    if (thread?.kind !== "immediate" || !isRegister(result) || !isRegister(source)) return undefined;
    return opcode === "SI_SPILL_S32_TO_VGPR"
      ? { kind: "spill", register: source, holder: result, thread: thread.value }
      : { kind: "reload", register: result, holder: source, thread: thread.value };
  }

  private endsBlock(instr: Instruction): boolean {
    return instr.isDebug || (this.opcode(instr.opcode)?.isTerminator ?? false);
  }

  private effectOfOperands(instr: Instruction): MaskEffect {
    const [destination, first, second] = instr.operands;
    if (destination.kind !== "physical" || !namesExec(destination)) return "replace";
    const isMask = (operand: Operand | undefined): boolean =>
      operand?.kind === "physical" && operand.name === destination.name && !operand.has(OperandFlag.Implicit);
    const readsMask = isMask(first) || isMask(second);
    const [, operation, terminator] = /^S_([A-Z\d]+)_B\d\d(_term)?$/.exec(instr.opcode) ?? [];
    if ((operation === "AND" && readsMask) || (operation === "ANDN2" && isMask(first))) return "narrow";
    if ((operation === "OR" && readsMask) || ((operation === "ORN2" || operation === "WQM") && isMask(first))) {
      return "restore";
    }
    if (operation === "XOR" && readsMask && this.beginsElse(instr)) return "narrow";
    if (operation !== "MOV" && instr.opcode !== "COPY") return "replace";
    if (first.kind === "immediate") return first.value === 0 ? "narrow" : "replace";
    // LLVM ends a block with a move to EXEC only for an `if`, whose new mask is the old one and the condition.
    if (terminator) return this.undoesNarrowing(instr) ? "replace" : "narrow";
    return this.runsWithNoneOn(instr) ? "restore" : "replace";
  }

  /** SIWholeQuadMode may switch helpers off after an `if` has read the old mask. The move then switches them on again. */
  private undoesNarrowing(move: Instruction): boolean {
    for (let instr = move.previous; instr; instr = instr.previous) {
      if (writesExec(instr)) return this.effectOf(instr) === "narrow";
      if (instr.opcodeId === Op.Copy && namesExec(instr.operands[1])) return false;
    }
    return false;
  }

  /** An `else` takes away threads that it has just switched on. A waterfall loop swaps done threads for waiting ones. */
  private beginsElse(xor: Instruction): boolean {
    for (let instr = xor.next; instr && this.endsBlock(instr); instr = instr.next) {
      if (BRANCHES_IF_ANY_ON.has(instr.opcode)) return false;
    }
    return previousWriter(xor)?.opcode.startsWith("S_OR_SAVEEXEC_") ?? false;
  }

  /** Whether no thread is on before the instruction, as after a waterfall loop. */
  private runsWithNoneOn(instr: Instruction): boolean {
    const { block } = instr;
    if (!block || block.predecessors.length === 0 || previousWriter(instr)) return false;
    return block.predecessors.every((predecessor) => this.idleSuccessor(predecessor) === block);
  }
}

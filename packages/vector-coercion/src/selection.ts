import {
  type FunctionContext,
  type Instruction,
  OPCODE_NAMES,
  type UseDef,
  useDef,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import { byteCount } from "./packer.js";

const [UNDEFINED, BUILD_VECTOR, CONSTANT] = ["G_IMPLICIT_DEF", "G_BUILD_VECTOR", "G_CONSTANT"].map((name) =>
  OPCODE_NAMES.idOf(name),
);

/** How a vector is made, which decides how it is packed. A `literal` is a constant other than zero. */
export type Kind = "phi" | "computed" | "zero" | "undefined" | "literal";

/** A vector of bytes with its one definition. */
export interface Vector {
  readonly register: VirtualRegister;
  readonly definition: Instruction;
  readonly kind: Kind;
}

/** The vectors that are to travel as words, and how many PHI webs had to be left as they are. */
export function selectVectors(context: FunctionContext): { chosen: Vector[]; brokenWebs: number } {
  const mentions = context.get(useDef);
  const vectors = new Map<VirtualRegister, Vector>();
  for (const register of context.fn.registers) {
    const vector = describe(context, mentions, register);
    if (vector) vectors.set(register, vector);
  }

  const chosen = new Set<Vector>();
  const seen = new Set<Vector>();
  let brokenWebs = 0;
  for (const vector of vectors.values()) {
    if (vector.kind === "computed" && leavesItsBlock(mentions, vector)) chosen.add(vector);
    if (vector.kind !== "phi" || seen.has(vector)) continue;
    const { phis, inputs, isBroken } = webOf(mentions, vectors, vector);
    for (const phi of phis) seen.add(phi);
    if (isBroken) brokenWebs++;
    else for (const member of [...phis, ...inputs]) chosen.add(member);
  }
  return { chosen: [...vectors.values()].filter((vector) => chosen.has(vector)), brokenWebs };
}

/** Nothing for a register that is no vector of bytes, or that has no place where it could be packed. */
function describe({ target }: FunctionContext, mentions: UseDef, register: VirtualRegister): Vector | undefined {
  const definition = byteCount(register) > 0 ? onlyDefinition(mentions, register) : undefined;
  if (!definition || target.opcode(definition.opcode)?.isTerminator) return undefined;
  if (definition.bundled || definition.next?.bundled) return undefined;
  return { register, definition, kind: kindOf(mentions, definition) };
}

function onlyDefinition(mentions: UseDef, register: VirtualRegister): Instruction | undefined {
  const defs = mentions.defsOf(register);
  return defs.length === 1 ? defs[0].instr : undefined;
}

function kindOf(mentions: UseDef, definition: Instruction): Kind {
  if (definition.isPhi) return "phi";
  if (definition.opcodeId === UNDEFINED) return "undefined";
  if (definition.opcodeId !== BUILD_VECTOR) return "computed";
  let kind: Kind = "zero";
  for (const operand of definition.operands.slice(1)) {
    const element = operand.kind === "virtual" ? onlyDefinition(mentions, operand.register) : undefined;
    if (element?.opcodeId === UNDEFINED) continue;
    if (element?.opcodeId !== CONSTANT) return "computed";
    const value = element.operands[1];
    if (value?.kind !== "text" || !/^i8\s+0$/.test(value.text)) kind = "literal";
  }
  return kind;
}

/** Whether an instruction of another block reads it. What PHIs read is for their webs to decide. */
function leavesItsBlock(mentions: UseDef, { register, definition }: Vector): boolean {
  return mentions
    .usesOf(register)
    .some(({ instr, operand }) => operand.isRead && !instr.isDebug && !instr.isPhi && instr.block !== definition.block);
}

/** The PHIs that are connected to this one through PHIs, in either direction, and the other values that enter them. */
function webOf(
  mentions: UseDef,
  vectors: ReadonlyMap<VirtualRegister, Vector>,
  first: Vector,
): { phis: Set<Vector>; inputs: Vector[]; isBroken: boolean } {
  const phis = new Set([first]);
  const inputs: Vector[] = [];
  let isBroken = false;
  for (const { register, definition } of phis) {
    const users = mentions.usesOf(register).filter(({ instr }) => instr.isPhi);
    for (const operand of [...definition.operands, ...users.map(({ instr }) => instr.operands[0])]) {
      if (operand.kind !== "virtual") continue;
      const neighbour = vectors.get(operand.register);
      if (!neighbour || neighbour.kind === "literal" || byteCount(neighbour.register) !== byteCount(register)) {
        isBroken = true;
      } else if (neighbour.kind === "phi") phis.add(neighbour);
      else inputs.push(neighbour);
    }
  }
  return { phis, inputs, isBroken };
}

import type { InstructionDescription, TargetDescription } from "@ssara/mir-ir";
import { bitsOf, type Hardware, type Move, nameOf, type Operation, STACK_ALIGNMENT, WORD } from "./hardware.js";

export const FLAGS = "flags";
export const JUMP = "JUMP";
export const ADJUST = "ADJUST";

/** What a user would give `defineTarget` for the machine. */
export function describe(hardware: Hardware): TargetDescription {
  const { banks, names, classes, reserved, zero, moves, operations, convention } = hardware;
  const named = (registers: readonly number[]): string[] => registers.map((register) => names[register]);
  const sized = classes.filter(({ bank, lanes }) => bank.statesWidths && lanes === 1);
  const aliases: Record<string, string[]> = {};
  for (const { members, lanes } of classes)
    for (const [start, name] of members) if (name !== names[start]) aliases[name] = names.slice(start, start + lanes);
  return {
    name: "random",
    banks: Object.fromEntries(
      banks.map(({ name, bits, first, size }) => [name, { registers: names.slice(first, first + size), bits }]),
    ),
    aliases,
    special: [FLAGS],
    reserved: named(reserved),
    constant: zero === undefined ? [] : [names[zero]],
    classes: Object.fromEntries(classes.map(({ name, members }) => [name, [...members.values()]])),
    widths: Object.fromEntries(sized.map((regClass) => [regClass.name, bitsOf(regClass)])),
    convention: convention && {
      arguments: named(convention.arguments),
      results: named(convention.results),
      calleeSaved: named(convention.calleeSaved),
      stackArgumentSize: WORD,
      stackAlignment: STACK_ALIGNMENT,
      returnAddressSize: WORD,
    },
    instructions: Object.fromEntries([
      ...(convention ? [[ADJUST, { role: "adjust-stack", uses: ["imm"] }]] : []),
      [JUMP, { role: "jump", uses: ["block"] }],
      ...moves.map((move) => [move.name, describeMove(move)]),
      ...operations.map((operation) => [operation.name, describeOperation(operation, names)]),
    ]),
  };
}

function describeMove({ role, to: { name: to }, from: { name: from } }: Move): InstructionDescription {
  if (role === "copy") return { role, defs: [to], uses: [from] };
  if (role === "swap") return { role, defs: [to, to], uses: [to, to] };
  return role === "spill" ? { role, uses: [from, "slot"] } : { role, defs: [to], uses: ["slot"] };
}

function describeOperation(operation: Operation, names: readonly string[]): InstructionDescription {
  const { kind, defs, uses, ties, earlyClobbers, reads, writes, clobbers, readsFlags, flags } = operation;
  const { orStack, mostOnStack, commutes, constant } = operation;
  const rest = typeof operation.rest === "object" ? operation.rest.name : operation.rest;
  if (operation.stacked) return { role: "call", uses: [constant], rest };
  const [fixedDefs, fixedUses] = (
    [
      [operation.fixedDefs, defs],
      [operation.fixedUses, uses],
    ] as const
  ).map(([fixed, classes]) =>
    Object.fromEntries([...fixed].map(([at, start]) => [at, nameOf({ regClass: classes[at], start })])),
  );
  return {
    ...{ fixedDefs, fixedUses, orStack, mostOnStack, commutes, rest },
    ...(kind === "pure" || kind === "effect" ? { pure: kind === "pure" } : { role: kind }),
    defs: defs.map(({ name }) => name),
    uses: [...uses.map(({ name }) => name), constant, ...(kind === "branch" ? ["block"] : [])],
    ties,
    earlyClobbers,
    reads: [...reads.map(nameOf), ...(readsFlags ? [FLAGS] : [])],
    writes: [...writes.map(nameOf), ...(flags === "written" ? [FLAGS] : [])],
    clobbers: [...clobbers.map((register) => names[register]), ...(flags === "clobbered" ? [FLAGS] : [])],
  };
}

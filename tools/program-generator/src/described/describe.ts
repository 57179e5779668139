import type { InstructionDescription, TargetDescription } from "@ssara/mir-ir";
import { type Hardware, type Move, nameOf, type Operation } from "./hardware.js";

export const FLAGS = "flags";
export const JUMP = "JUMP";

/** What a user would give `defineTarget` for the machine. */
export function describe(hardware: Hardware): TargetDescription {
  const { banks, names, classes, reserved, zero, moves, operations } = hardware;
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
    reserved: reserved.map((register) => names[register]),
    constant: zero === undefined ? [] : [names[zero]],
    classes: Object.fromEntries(classes.map(({ name, members }) => [name, [...members.values()]])),
    instructions: Object.fromEntries([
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
  return {
    ...(kind === "pure" || kind === "effect" ? { pure: kind === "pure" } : { role: kind }),
    defs: defs.map(({ name }) => name),
    uses: [...uses.map(({ name }) => name), "imm", ...(kind === "branch" ? ["block"] : [])],
    ties,
    earlyClobbers,
    reads: [...reads.map(nameOf), ...(readsFlags ? [FLAGS] : [])],
    writes: [...writes.map(nameOf), ...(flags === "written" ? [FLAGS] : [])],
    clobbers: [...clobbers.map((register) => names[register]), ...(flags === "clobbered" ? [FLAGS] : [])],
  };
}

import type { MachineFunction } from "@ssara/mir-ir";
import { FIRST_SPECIAL_UNIT, GPR, UNIT_COUNT } from "./registers.js";
import type { Subtarget } from "./subtarget.js";

/** `zero`, `sp`, `gp` and `tp`. */
const ALWAYS_RESERVED = [0, 2, 3, 4];
const FRAME_POINTER = 8;
const BASE_POINTER = 9;
/** GraalVM keeps its thread and its heap base in these. */
const GRAAL_RESERVED = [23, 27];
/** The E base has only this many integer registers. */
const EMBEDDED_REGISTERS = 16;
const STACK_ALIGNMENT = 16;
const LP64E_STACK_ALIGNMENT = 8;

function realignsStack(fn: MachineFunction, { attributes, features }: Subtarget): boolean {
  if (attributes.has("no-realign-stack")) return false;
  if (attributes.has("stackrealign") || attributes.has("alignstack")) return true;
  const stated = Number(fn.fields.map("frameInfo").maxAlignment ?? 1);
  const needed = fn.stack.reduce((most, { alignment }) => Math.max(most, alignment), stated);
  if (needed <= LP64E_STACK_ALIGNMENT || needed > STACK_ALIGNMENT) return needed > STACK_ALIGNMENT;
  return features.has("e") || (fn.module?.ir?.includes('!"target-abi", !"lp64e"') ?? false);
}

/** By unit, 1 if it is reserved, by the rules of LLVM's `RISCVRegisterInfo` and `RISCVFrameLowering`. */
export function reservedUnits(fn: MachineFunction, subtarget: Subtarget): Uint8Array {
  const { attributes, features, callingConvention } = subtarget;
  const reserved = new Uint8Array(UNIT_COUNT).fill(1, FIRST_SPECIAL_UNIT);
  for (const unit of ALWAYS_RESERVED) reserved[unit] = 1;
  for (let unit = 0; unit < GPR.unitCount; unit++) if (features.has(`reserve-x${unit}`)) reserved[unit] = 1;
  if (features.has("e")) reserved.fill(1, EMBEDDED_REGISTERS, GPR.unitCount);
  if (callingConvention === "graalcc") for (const unit of GRAAL_RESERVED) reserved[unit] = 1;

  const frame = fn.fields.map("frameInfo");
  const policy = attributes.get("frame-pointer") ?? "none";
  const isDemanded = policy === "all" || (policy.startsWith("non-leaf") && frame.hasCalls === "true");
  const isDynamic = fn.stack.some(({ type }) => type === "variable-sized");
  const realigns = realignsStack(fn, subtarget);
  if (isDemanded || isDynamic || realigns || frame.isFrameAddressTaken === "true") reserved[FRAME_POINTER] = 1;
  if (isDynamic && realigns) reserved[BASE_POINTER] = 1;
  return reserved;
}

import { KINDS } from "./constants.js";
import type { InstructionDescription, Role } from "./description.js";
import { checkKeys, type Fail, type RegisterTable } from "./register-table.js";

const KEYS = [
  ...["defs", "uses", "rest", "role", "pure", "ties", "earlyClobbers", "fixedDefs", "fixedUses", "orStack"],
  ...["mostOnStack", "commutes", "reads", "writes", "clobbers"],
];

/** The operands that each role must have, with `class` for any class, and how to say so. */
const SHAPES: Record<Role, readonly [RegExp, string]> = {
  copy: [/^class = class$/, "one definition and one use"],
  swap: [/^class class = class class$/, "two definitions and two uses"],
  spill: [/^ = class slot$/, "no definition, and the uses [a class, 'slot']"],
  reload: [/^class = slot$/, "one definition, and the uses ['slot']"],
  jump: [/^ = block$/, "no definition, and the uses ['block']"],
  branch: [/block/, "a 'block' among its uses"],
  return: [/^ =/, "no definition"],
  call: [/=/, "any operands"],
  "adjust-stack": [/^ = imm$/, "no definition, and the uses ['imm']"],
};
/** The allocator adds these wherever it must, so they may touch nothing but their operands. */
const INSERTED: readonly (Role | undefined)[] = ["copy", "swap", "spill", "reload", "jump"];
/** The kind of a further input that may be in any register. */
export const ANY = "any";

/** Fails with the first mistake in the description of one instruction. */
export function checkInstruction(
  where: string,
  description: InstructionDescription,
  registers: RegisterTable,
  failAbout: Fail,
): void {
  const fail: Fail = (reason) => failAbout(`${where} ${reason}`);
  checkKeys(where, description, KEYS, failAbout);
  const { defs = [], uses = [], rest, role, ties = [], earlyClobbers = [], orStack = [], commutes = [] } = description;
  for (const [key, list] of Object.entries({ defs, uses, ties, earlyClobbers, orStack, commutes })) {
    if (!Array.isArray(list)) fail(`needs a list for '${key}'`);
  }
  const { classes } = registers;
  for (const kind of defs) if (!classes.has(kind)) fail(`defines the unknown class ${kind}`);
  for (const kind of uses)
    if (!classes.has(kind) && !Object.hasOwn(KINDS, kind)) fail(`uses the unknown class ${kind}`);
  if (rest !== undefined && rest !== ANY && !classes.has(rest)) fail(`has the unknown class ${rest} for 'rest'`);
  const { reads, writes, clobbers } = description;
  const touched = [reads, writes, clobbers].flatMap((names) => registers.unitsOfAll(where, names));
  if (role !== undefined) checkRole(role, description, touched, registers, fail);
  if (uses.includes("block") && role !== "jump" && role !== "branch")
    fail("names a block, so its role must be 'jump' or 'branch'");
  for (const [at, [def, use]] of ties.entries()) {
    const [written, read] = [defs[def], uses[use]].map((kind) => classes.get(kind));
    if (!written || written !== read)
      fail(`ties definition ${def} to use ${use}, but they are not registers of one class`);
    if (ties.slice(0, at).some((other) => other[0] === def || other[1] === use)) fail("ties one operand twice");
  }
  for (const def of earlyClobbers) if (!defs[def]) fail(`has no definition ${def} to clobber early`);
  checkFixed(description, registers, fail);
  checkChoices(description, registers, fail);
}

function checkRole(
  role: Role,
  description: InstructionDescription,
  touched: readonly number[],
  registers: RegisterTable,
  fail: Fail,
): void {
  const {
    defs = [],
    uses = [],
    pure,
    ties,
    earlyClobbers,
    rest,
    fixedDefs,
    fixedUses,
    orStack,
    commutes,
  } = description;
  if (!Object.hasOwn(SHAPES, role))
    fail(`has the unknown role '${role}'; the roles are ${Object.keys(SHAPES).join(", ")}`);
  const shapeOf = (kinds: readonly string[]): string =>
    kinds.map((kind) => (registers.classes.has(kind) ? "class" : kind)).join(" ");
  const [shape, inWords] = SHAPES[role];
  if (!shape.test(`${shapeOf(defs)} = ${shapeOf(uses)}`)) fail(`has the role '${role}', so it must have ${inWords}`);
  if (pure) fail(`has the role '${role}', which already says what it does: it cannot be 'pure'`);
  const isConstrained = [ties, earlyClobbers, rest, fixedDefs, fixedUses, orStack, commutes].some(
    (constraint) => Object.keys(constraint ?? {}).length > 0,
  );
  if (INSERTED.includes(role) && (touched.length > 0 || isConstrained))
    fail(
      `has the role '${role}', so it cannot have ties, early clobbers or other constraints, or touch other registers`,
    );
  if (role === "adjust-stack" && touched.some((unit) => registers.bankOf(unit) && !registers.reserved.has(unit)))
    fail("has the role 'adjust-stack', so it can touch only reserved and special registers");
  if (role === "swap" && new Set([...defs, ...uses]).size > 1) fail("swaps registers of different classes");
  const [to, from] = [defs[0], uses[0]].map((kind) => registers.classes.get(kind));
  if (role === "copy" && to?.bank === from?.bank && to?.lanes !== from?.lanes)
    fail("copies between registers of different sizes");
}

function checkFixed(description: InstructionDescription, registers: RegisterTable, fail: Fail): void {
  const {
    defs = [],
    uses = [],
    fixedDefs = {},
    fixedUses = {},
    ties = [],
    role,
    reads = [],
    writes = [],
  } = description;
  for (const [noun, kinds, fixed, unnamed] of [
    ["definition", defs, fixedDefs, writes],
    ["use", uses, fixedUses, reads],
  ] as const) {
    const taken = new Set(unnamed.flatMap((name) => registers.units.get(name) ?? []));
    for (const [at, name] of Object.entries(fixed)) {
      const regClass = registers.classes.get(kinds[Number(at)]) ?? fail(`has no register as ${noun} ${at} to fix`);
      if (!registers.has(regClass, name))
        fail(`fixes ${noun} ${at} to ${name}, which is not in the class ${regClass.name}`);
      for (const unit of registers.units.get(name) ?? []) {
        if (taken.has(unit)) fail(`has two ${noun}s in ${name}`);
        taken.add(unit);
      }
    }
  }
  if (role === "branch" && (Object.keys(fixedDefs).length > 0 || ties.some(([, use]) => fixedUses[use])))
    fail("is a branch, so no copy can follow it and its results cannot be fixed");
}

function checkChoices(description: InstructionDescription, { classes }: RegisterTable, fail: Fail): void {
  const { uses = [], ties = [], fixedUses = {}, orStack = [], mostOnStack = 0, commutes } = description;
  for (const at of orStack) {
    if (classes.get(uses[at])?.lanes !== 1) fail(`has no single register as use ${at} to allow on the stack`);
    if (fixedUses[at] || ties.some(([, use]) => use === at))
      fail(`fixes or ties use ${at}, so that cannot be on the stack`);
  }
  if (!Number.isInteger(mostOnStack) || mostOnStack < 0) fail("needs a whole number for 'mostOnStack'");
  if (!commutes) return;
  const [first, second] = commutes;
  if (commutes.length !== 2 || first === second || !classes.has(uses[first]) || uses[first] !== uses[second])
    fail("must name two uses of one class in 'commutes'");
  if (fixedUses[first] || fixedUses[second]) fail("fixes a use that it lets commute");
}

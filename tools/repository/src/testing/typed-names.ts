// A user's program. Each line after an `@ts-expect-error` must be refused, and no other.
import {
  defineTarget,
  type FunctionBuilder,
  type Machine,
  type StackObject,
  type TargetDescription,
} from "@ssara/mir-ir";
import { allocateFunction } from "@ssara/pipeline";
import { standardPasses } from "@ssara/pipeline/core";

const description = {
  name: "typed",
  banks: { gpr: { registers: ["r0", "r1"], bits: 64, narrow: { 32: ["w0", "w1"] } } },
  aliases: { pair: ["r0", "r1"] },
  special: ["flags"],
  classes: { long: ["r0", "r1"], int: ["w0", "w1"], wide: ["pair"] },
  convention: { arguments: ["r0"], results: ["r0"] },
  instructions: {
    integer: { defs: ["long"], uses: ["imm64"], pure: true },
    add: { defs: ["long"], uses: ["long", "long"], orStack: [1], writes: ["flags"] },
    call: { role: "call", uses: ["symbol"], rest: "any" },
    ret: { role: "return" },
  },
} as const;
const machine = defineTarget(description);

const b = machine.build("f");
b.call("g", [b.ops.integer(2n ** 40n)]);
b.return();
const { fn } = allocateFunction(b.finish(), { passes: standardPasses() });
const lines = [...machine.read(fn).values()].flat();
export const listing = `${lines.map(({ opcode, uses }) => [opcode, ...uses].join(" "))}`;

export function refused(): void {
  // @ts-expect-error
  defineTarget({ ...description, reserved: ["r9"] });
  // @ts-expect-error
  defineTarget({ name: "x", banks: { g: { registers: ["r0"], bits: 8 } }, classes: { w: ["r9"] }, instructions: {} });
  // @ts-expect-error
  defineTarget({ ...description, instructions: { add: { defs: ["lnog"], uses: ["long"] } } });
  // @ts-expect-error
  defineTarget({ ...description, convention: { arguments: ["r0"], results: ["r7"] } });
  // @ts-expect-error
  b.register("lnog");
  // @ts-expect-error
  b.physical("r2");
  // @ts-expect-error
  b.parameters("long", "itn");
  // @ts-expect-error
  b.call("g", [], ["lnog"]);
  // @ts-expect-error
  b.ops.integer("1");
  // @ts-expect-error
  for (const line of lines) if (line.opcode === "add") line.uses[1].toUpperCase();
}

export function accepted(name: string, number: number, loose: TargetDescription): unknown[] {
  const general: FunctionBuilder = b;
  const annotated: Machine<typeof description.instructions> = machine;
  const wrapped = <Description extends TargetDescription>(own: Description) => defineTarget(own);
  const inline = defineTarget({
    name: "inline",
    banks: { gpr: { registers: [name], bits: 32 } },
    classes: { word: ["r0"], symbol: [name] },
    instructions: { GET: { defs: ["symbol"], uses: ["imm"] }, PUT: { uses: ["symbol"] } },
  }).build("f");
  inline.ops.PUT(inline.ops.GET(1));
  const inputs: (bigint | string | StackObject)[] = lines.flatMap((line) =>
    line.opcode === "integer" ? [line.uses[0]] : [],
  );
  const [value] = b.parameters("long", "int");
  b.ops.add(b.fixed(value, "w1"), b.physical(`r${number}`));
  return [
    general,
    annotated,
    wrapped,
    inputs,
    b.register(name),
    b.physical("flags"),
    defineTarget(loose).build("f").register("any"),
  ];
}

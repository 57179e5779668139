import { type MachineFunction, parseMir } from "@ssara/mir-ir";

/** What a test function has besides its body. */
export interface Extras {
  /** Function attributes in LLVM IR. */
  readonly attributes?: string;
  /** Top-level YAML fields. */
  readonly fields?: string;
}

/** A file with one RV64GC function, `f`. The body's lines need no indentation. */
export function mirWith(body: string, { attributes = "", fields = "" }: Extras = {}): string {
  const lines = (body.includes("bb.0") ? body : `bb.0:\n${body}`).split("\n").map((line) => `  ${line.trim()}`);
  return `--- |
  target triple = "riscv64-unknown-linux-gnu"
  declare void @g()
  define void @f() #0 { ret void }
  attributes #0 = { "target-features"="+m,+a,+f,+d,+c" ${attributes} }
...
---
name: f
tracksRegLiveness: true
${fields}
body: |
${lines.join("\n")}
...
`;
}

export function functionWith(body: string, extras?: Extras): MachineFunction {
  return parseMir(mirWith(body, extras)).functions[0];
}

/** Instructions that keep `count` integer values alive at once. */
export function crowd(count: number): string {
  const numbers = Array.from({ length: count }, (_, at) => at + 100);
  return [
    ...numbers.map((number) => `%${number}:gpr = LD $x3, 0 :: (volatile load (s64))`),
    ...numbers.map((number) => `SD %${number}, $x3, 0 :: (volatile store (s64))`),
  ].join("\n");
}

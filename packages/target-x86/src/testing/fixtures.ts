/** A file with one function, `f`, for this processor. The body's lines need no indentation. */
export function mirWith(body: string, fields = "", cpu = "x86-64"): string {
  const lines = (body.includes("bb.0") ? body : `bb.0:\n${body}`).split("\n").map((line) => `  ${line.trim()}`);
  return `--- |
  target triple = "x86_64-unknown-linux-gnu"
  declare void @g()
  define void @f() #0 { ret void }
  attributes #0 = { "target-cpu"="${cpu}" }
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

/** The operands of the address of the program's own memory, so many bytes in. */
export const at = (offset: number): string => `$rsp, 1, $noreg, ${offset}, $noreg`;
export const SLOT = "%stack.0, 1, $noreg, 0, $noreg";
export const DEAD_FLAGS = "implicit-def dead $eflags";
export const CALL = "CALL64pcrel32 @g, csr_64, implicit $rsp, implicit $ssp";

export function slotOf(size: number, alignment = size): string {
  return `stack: [{ id: 0, type: spill-slot, size: ${size}, alignment: ${alignment} }]`;
}

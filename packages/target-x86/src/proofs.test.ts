import { parseMir } from "@ssara/mir-ir";
import { checkModule } from "@ssara/pipeline";
import { expect, it } from "vitest";
import { at, CALL, DEAD_FLAGS, mirWith, SLOT, slotOf } from "./testing/fixtures.js";

/** Whether the checker accepts each of some allocations of one function. */
function verdicts(before: string, afters: string[], fields = slotOf(8)): boolean[] {
  const parse = (body: string, more = "") => parseMir(mirWith(`${body}\nRET 0`, more));
  return afters.map((after) => checkModule(parse(before), parse(after, fields)).length === 0);
}

it("sees a move, a spill or a reload that is too narrow", () => {
  const through = (code: string) => `$rax = MOV64rm ${at(0)}\n${code}\nMOV64mr ${at(8)}, $rcx`;
  const afters = [
    "$rcx = COPY $rax",
    `MOV64mr ${SLOT}, $rax\n$rcx = MOV64rm ${SLOT}`,
    "$ecx = COPY $eax",
    `MOV32mr ${SLOT}, $eax\n$rcx = MOV64rm ${SLOT}`,
    `MOV64mr ${SLOT}, $rax\n$ecx = MOV32rm ${SLOT}`,
  ];
  const before = `%0:gr64 = MOV64rm ${at(0)}\nMOV64mr ${at(8)}, %0`;
  expect(verdicts(before, afters.map(through))).toEqual([true, true, false, false, false]);
});

it("needs the move that clears an upper half", () => {
  const before = `%0:gr64 = MOV64rm ${at(0)}
    undef %1.sub_32bit:gr64 = MOV32rr %0.sub_32bit
    MOV64mr ${at(8)}, %1`;
  const through = (code: string) => `$rax = MOV64rm ${at(0)}\n${code}\nMOV64mr ${at(8)}, $rax`;
  expect(verdicts(before, ["$eax = MOV32rr $eax, implicit-def $rax", ""].map(through))).toEqual([true, false]);
});

it("follows the bits that a write of a byte keeps, and tells the high byte from the low", () => {
  const before = `%0:gr32_abcd = MOV32rm ${at(0)}\n%0.sub_8bit:gr32_abcd = MOV8rm ${at(4)}\nMOV32mr ${at(8)}, %0`;
  const into = ([whole, byte]: string[]) =>
    `$${whole} = MOV32rm ${at(0)}\n$${byte} = MOV8rm ${at(4)}\nMOV32mr ${at(8)}, $eax`;
  const choices = ["eax al", "ecx al", "eax ah"].map((names) => into(names.split(" ")));
  expect(verdicts(before, choices)).toEqual([true, false, false]);
});

it("rejects a zero that is recomputed while the flags are live", () => {
  const [zero, compare] = [`= MOV32r0 ${DEAD_FLAGS}`, `CMP32mi ${at(0)}, 5, implicit-def $eflags`];
  const rest = (register: string) => `SETCCm ${at(4)}, 4, implicit $eflags\nMOV32mr ${at(8)}, ${register}`;
  const afters = [`$eax ${zero}\n${compare}`, `${compare}\n$eax = MOV32ri 0`, `${compare}\n$eax ${zero}`];
  expect(
    verdicts(
      `%0:gr32 ${zero}\n${compare}\n${rest("%0")}`,
      afters.map((code) => `${code}\n${rest("$eax")}`),
    ),
  ).toEqual([true, true, false]);
});

it("proves folded reloads and updates, in the right order of operands", () => {
  const before = `%0:gr64 = MOV64rm ${at(0)}
    %1:gr64 = MOV64rm ${at(8)}
    %0:gr64 = SUB64rr %0, %1, ${DEAD_FLAGS}
    MOV64mr ${at(16)}, %0`;
  const around = ([spilled, code]: string[]) => `$rax = MOV64rm ${at(0)}
    $rcx = MOV64rm ${at(8)}
    MOV64mr ${SLOT}, ${spilled}
    ${code}
    MOV64mr ${at(16)}, $rax`;
  const afters = [
    ["$rcx", `$rax = SUB64rm $rax, ${SLOT}, ${DEAD_FLAGS}`],
    ["$rax", `SUB64mr ${SLOT}, $rcx, ${DEAD_FLAGS}\n$rax = MOV64rm ${SLOT}`],
    ["$rax", `$rcx = SUB64rm $rcx, ${SLOT}, ${DEAD_FLAGS}\n$rax = COPY $rcx`],
    ["$rax", `SUB64mr ${SLOT}, $rcx, ${DEAD_FLAGS}`],
  ];
  expect(verdicts(before, afters.map(around))).toEqual([true, true, false, false]);
});

it("rejects a folded vector in a slot that is not aligned for it", () => {
  const before = `%0:vr128 = MOVUPSrm ${at(0)}\n%0:vr128 = PADDDrr %0, %0\nMOVUPSmr ${at(16)}, %0`;
  const after = `$xmm0 = MOVUPSrm ${at(0)}
    MOVUPSmr ${SLOT}, $xmm0
    $xmm0 = PADDDrm $xmm0, ${SLOT}
    MOVUPSmr ${at(16)}, $xmm0`;
  expect([16, 8].flatMap((alignment) => verdicts(before, [after], slotOf(16, alignment)))).toEqual([true, false]);
});

it("takes a lea for an addition only with the same sum", () => {
  const before = `%0:gr64 = MOV64rm ${at(0)}\n%0:gr64 = ADD64ri32 %0, 7, ${DEAD_FLAGS}\nMOV64mr ${at(8)}, %0`;
  const adding = (addend: number) =>
    `$rax = MOV64rm ${at(0)}\n$rcx = LEA64r $rax, 1, $noreg, ${addend}, $noreg\nMOV64mr ${at(8)}, $rcx`;
  expect(verdicts(before, [7, 8].map(adding))).toEqual([true, false]);
});

it("knows what a call destroys", () => {
  const keptIn = (register: string) => `${register} = MOV64rm ${at(0)}\n${CALL}\nMOV64mr ${at(8)}, ${register}`;
  expect(verdicts(keptIn("%0:gr64"), ["$rbx", "$rsi"].map(keptIn))).toEqual([true, false]);
});

it("takes a folded broadcast for the broadcast of that constant, and for no whole vector", () => {
  const constant = (id: number, bits: number) =>
    `$rip, 1, $noreg, %const.${id}, $noreg :: (load (s${bits}) from constant-pool)`;
  const pool = "constants: [{ id: 0, value: i32 5, alignment: 32 }, { id: 1, value: i32 6, alignment: 32 }]";
  const parse = (load: string, register: string, sum: string) => {
    const body = `${load}\n${register} = VMOVUPSZ256rm ${at(0)}\n${register} = ${sum}\nVMOVUPSZ256mr ${at(32)}, ${register}`;
    return parseMir(mirWith(`${body}\nRET 0`, pool, "skylake-avx512"));
  };
  const before = () => parse(`%0:vr256x = VPBROADCASTDZ256rm ${constant(0, 32)}`, "%1:vr256x", "VPADDDZ256rr %1, %0");
  const sums = [`rmb $ymm0, ${constant(0, 32)}`, `rmb $ymm0, ${constant(1, 32)}`, `rm $ymm0, ${constant(0, 256)}`];
  const isProved = (sum: string) => checkModule(before(), parse("", "$ymm0", `VPADDDZ256${sum}`)).length === 0;
  expect(sums.map(isProved)).toEqual([true, false, false]);
});

it("takes a push of a stack argument for its load and a push, if the argument never changes", () => {
  const [address, load] = ["%fixed-stack.0, 1, $noreg, 0, $noreg", "(load (s64) from %fixed-stack.0)"];
  const pushed = "implicit-def $rsp, implicit $rsp :: (store (s64) into stack)";
  const isProved = (isImmutable: boolean) => {
    const fields = `fixedStack: [{ id: 0, size: 8, isImmutable: ${isImmutable} }]`;
    const parse = (body: string) => parseMir(mirWith(`${body}\nRET 0`, fields));
    const before = parse(`%0:gr64 = MOV64rm ${address} :: ${load}\nPUSH64r %0, ${pushed}`);
    return checkModule(before, parse(`PUSH64rmm ${address}, ${pushed}, ${load}`)).length === 0;
  };
  expect([true, false].map(isProved)).toEqual([true, false]);
});

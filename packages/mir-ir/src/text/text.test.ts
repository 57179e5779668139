import { describe, expect, it } from "vitest";
import { Instruction, MIR_LIMITS, MirError, MirSyntaxError, parseMir, printInstruction, printMir } from "../index.js";
import { fileOf } from "../testing/machine.js";

const reprinted = (text) => printMir(parseMir(text));
const firstOf = (line, fields) =>
  parseMir(`---\nname: f\n${fields ?? ""}body: |\n  bb.0:\n    ${line}\n`).functions[0].blocks[0].first;

function errorOf(text) {
  try {
    parseMir(text);
  } catch (error) {
    return error;
  }
  throw new Error("it was read");
}

describe("an instruction", () => {
  it.each([
    "early-clobber %0:a, dead $b = nuw nsw OP killed renamable $c, -5, implicit-def dead $d, implicit undef $e",
    "undef %x.sub0:a = OP %x.sub1(tied-def 0), $noreg, %subreg.sub0, %fixed-stack.1, %bb.0",
    "%0:_(<2 x s32>) = G_OP intpred(eq), i64 18446744073709551615, float 1.000000e+00, 9007199254740993",
    'CALL target-flags(a, b) @"x, y" + 4, &"; text", csr_x, CustomRegMask($a,$b), debug-location !12',
    'OP 1 :: (volatile load (s32) from %ir."a b" + 4, addrspace 1), (store (s8) into `ptr null`)',
    "DBG_VALUE debug-use $a, $noreg, !5, !DIExpression(DW_OP_plus_uconst, 4)",
    "CFI_INSTRUCTION offset $x1, -8",
  ])("prints as it was written: %s", (line) => expect(printInstruction(firstOf(line))).toBe(line));

  it("has typed operands", () => {
    const { operands } = firstOf(
      "%0:a = OP $b, 7 /* seven */, %bb.0, %stack.0.x, @g ; comment",
      "stack: [{ id: 0, name: x }]\n",
    );
    expect(operands.map(({ kind }) => kind)).toEqual(["virtual", "physical", "immediate", "block", "stack", "text"]);
  });

  it.each([
    ["FENCE 7, mmra !2", "FENCE 7"],
    ['OP :: (store (s32) into custom "GWSResource")', "OP :: (store (s32) into unknown-address)"],
    ["OP :: (load (s32) from %ir.<badref> + 4)", "OP :: (load (s32) from unknown-address + 4)"],
    ["OP %stack.0.a, b, 1", "OP %stack.0, 1"],
  ])("loses what llc prints but cannot read: %s", (line, readable) =>
    expect(printInstruction(firstOf(line, "stack: [{ id: 0, name: 'a, b' }]\n"))).toBe(readable),
  );
});

describe("a file", () => {
  const FILE = fileOf(
    "bb.0.entry (align 4):; liveins: $a, $b:0x3; %0 = OP; BR %bb.1; bb.1:; A {; B; }",
    "registers:\n  - { id: 0, class: a }\n  - { id: 9, class: a }\n",
  );

  it.each([
    ["Windows line ends and a byte order mark", `\uFEFF${FILE.replaceAll("\n", "\r\n")}`],
    ["no markers and no last line break", FILE.slice(4, -5)],
    ["indented keys", FILE.replace(/^(?!---|\.\.\.)(?=.)/gm, "   ")],
    [
      "comments, blank lines and a directive",
      `%YAML 1.2\n# a\n\n${FILE.replace("  bb.1", "\n# b\n  ; c\n  bb.1")}\n# d\n`,
    ],
  ])("reads the same with %s", (_name, variant) => expect(reprinted(variant)).toBe(reprinted(FILE)));

  it("numbers new registers above those that are only listed", () =>
    expect(parseMir(FILE).functions[0].createRegister("a").name).toBe("10"));

  it("keeps `registers:` and `stack:` in step with the function", () => {
    const module = parseMir(FILE);
    module.functions[0].registers[0].className = "b";
    module.functions[0].createSpillSlot(8, 4, "other");
    const [{ fields, stack }] = parseMir(printMir(module)).functions;
    expect(fields.list("registers").map((entry) => entry.class)).toEqual(["b", "a"]);
    expect(stack).toEqual([{ id: 0, type: "spill-slot", size: 8, alignment: 4, stackId: "other" }]);
  });

  it("quotes a block's name that is no identifier", () =>
    expect(reprinted(fileOf('bb.0.a<b>::"c" (align 8):; RET'))).toContain(
      'bb.0 (%ir-block."a<b>::\\22c\\22", align 8):',
    ));

  it("gives the first of two successor lines all the weight, as llc does", () =>
    expect(reprinted(fileOf("bb.0:; successors: %bb.1; successors: %bb.0; bb.1:"))).toContain(
      "%bb.1(0x80000000), %bb.0\n",
    ));

  it("makes call sites follow their calls", () => {
    const fields =
      "callSites:\n  - { bb: 1, offset: 1, fwdArgRegs: [] }\ncalledGlobals:\n  - { bb: 1, offset: 0, callee: g, flags: 0 }\n";
    const module = parseMir(fileOf("bb.0:; bb.1:; CALL @g, csr_x; CALL @h, csr_x", fields));
    const [fn] = module.functions;
    const [entry, calling] = fn.blocks;
    calling.first.remove();
    for (const _ of [1, 2]) calling.insert(new Instruction("NOP", []), calling.first);
    fn.createBlock(entry);
    for (const text of [printMir(module), printMir(module)]) {
      const { fields } = parseMir(text).functions[0];
      expect([fields.list("callSites"), fields.list("calledGlobals")]).toEqual([
        [{ bb: "2", offset: "2", fwdArgRegs: [] }],
        [],
      ]);
    }
  });
});

describe("a mistake", () => {
  it.each([
    [fileOf("bb.0:; %0:a = OP 1 2"), "5:15: expected ',' before the next operand"],
    [
      fileOf("bb.0:; %0:a = nuw new-flag nsw OP 1"),
      "5:14: the instruction flag 'new-flag' is not one that ssara has a rule for",
    ],
    [fileOf("bb.0:; OP %0"), "5:6: %0 has no register class"],
    [fileOf("bb.0:; %0:a = OP %0:b"), "5:16: %0 already has the class a"],
    [fileOf("bb.0:; BR %bb.7"), "5:6: there is no bb.7"],
    [fileOf("bb.0:; bb.0:"), "5:3: bb.0 is defined twice"],
    [fileOf("OP"), "4:3: expected a block label, such as 'bb.0:'"],
    [fileOf("bb.0:; A {; bb.1:"), "6:3: expected '}'"],
    [fileOf("bb.0:; OP %4294967296:a"), "5:7: the number is above 2147483647"],
    [fileOf("bb.0:", "stack: [{ id: x }]\n"), "3:1: in stack: 'id' must be a number"],
    [fileOf("bb.0:", "stack: &a [*a]\n"), "3:1: in stack: MIR has no YAML aliases"],
    [
      fileOf("bb.0:", "callSites: [{ bb: 0, offset: 3 }]\n"),
      "3:1: in callSites: there is no instruction at offset 3 of block 0",
    ],
    [fileOf("bb.0:", "name: g\n"), "3:1: 'name:' appears twice; is a '---' missing between two functions?"],
    [fileOf("bb.0:").repeat(2), "7:1: the function f is defined twice"],
    [`${fileOf("bb.0:")}--- |\n  ir\n`, "6:1: the IR module must be the file's first document"],
    ["body: |\n  bb.0:\n", "1:1: the function has no 'name:'"],
    ["name: f\nbody: bb.0\n", "2:1: expected '|' after 'body:'"],
    ["; ModuleID = 'k.c'\n", "1:1: this is LLVM IR, not MIR; llc -stop-before=greedy makes MIR of it"],
    ["int main() {}\n", "1:1: this is not MIR: expected a key, such as 'name:'"],
  ])("has its place and cause: %#", (text, message) => {
    const error = errorOf(text);
    expect(error).toBeInstanceOf(MirSyntaxError);
    expect(error.message).toBe(message);
    expect(error.source).toBe(text.split("\n")[error.line - 1]);
  });

  it.each([
    ["empty", () => " \n"],
    ["not UTF-8 text", () => "BC\xC0\xDE\0\0"],
    ["2:3: MIR cannot hold an escape character", () => "--- |\n  \x1b[1mdefine void @f() { ret void }\n"],
    ["more than 268,435,456 characters", () => " ".repeat(MIR_LIMITS.characters + 1)],
  ])("is told of a file that is %s", (cause, text) => {
    expect(errorOf(text())).toBeInstanceOf(MirError);
    expect(errorOf(text()).message).toContain(cause);
  });
});

describe("the embedded IR", () => {
  const module = parseMir(`--- |
  ; target triple = "commented"
  target triple = "a-b-c"
  ; define void @plain() #1 {
  define internal amdgpu_kernel %struct.acc @"k \\22\\C3\\A9"(ptr byref([2 x i8]) %"a)", i32 inreg %b) #0 section "s" "own"="1" {
    ret void
  }
  declare fastcc void @plain(i32,
                             i32) nounwind
  declare %struct.acc @next()
  attributes #0 = { nounwind memory(argmem: read) "brace"="}" alignstack=8 "bare" }
  attributes #1 = { "wrong" }
...
`);

  it("gives the triple, conventions, parameters and attributes", () => {
    expect(module.triple).toBe("a-b-c");
    expect(module.irFunction('k "é')).toEqual({
      callingConvention: "amdgpu_kernel",
      parameters: 'ptr byref([2 x i8]) %"a)", i32 inreg %b',
      attributes: new Map(
        Object.entries({ nounwind: "", memory: "argmem: read", brace: "}", alignstack: "8", bare: "", own: "1" }),
      ),
    });
    expect(module.irFunction("plain")).toMatchObject({
      callingConvention: "fastcc",
      attributes: new Map([["nounwind", ""]]),
    });
    expect(module.irFunction("next").callingConvention).toBe("ccc");
    expect(module.irFunction("absent")).toBeUndefined();
  });
});

it("reads the plainest fields as YAML's own reader does", () => {
  const texts = [
    "a: true",
    "a:   x.1",
    "a: null",
    "a:\n  b: 1\n  c:    no",
    "a:\n  b: 1\n  b: 2",
    "a: b\n  c",
    "a:\n  b: c\n   d",
  ];
  for (const text of texts) {
    const [plain, commented] = [text, `${text} # This takes the reader.`].map((each) =>
      parseMir(`name: f\n${each}\n`).functions[0].fields.get("a"),
    );
    expect(plain).toEqual(commented);
  }
});

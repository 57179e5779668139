import { describeWithLlvm, describeWithTools, llc, runTool } from "@ssara/test-support";
import { expect, it } from "vitest";
import { Instruction, parseMir, printMir } from "../index.js";

const SOURCE = `
extern int work(int, double, char *);
int pick(int key, double scale) {
  char buffer[40];
  switch (key) {
  case 0: return work(key + 1, scale, buffer) + 1;
  case 1: return key * 7;
  case 2: scale *= 1.5; break;
  case 3: __asm__ volatile("" : "+r"(key)); break;
  case 4: return work(3, 0.25, "text") - 2;
  }
  for (int i = 0; i < key; i++) buffer[i & 31] += i;
  return work(key, scale, buffer) + key;
}`;

const irFor = (triple, ...flags) =>
  runTool("clang-22", [`--target=${triple}`, "-O2", ...flags, "-S", "-emit-llvm", "-xc", "-", "-o-"], SOURCE);

describeWithLlvm("MIR that LLVM 22 prints", () => {
  it.each(["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"])(
    "means the same to llc once reprinted, on %s",
    (triple) => {
      const ir = irFor(triple, "-g");
      for (const stop of ["-stop-before=greedy", "-stop-after=livedebugvalues"]) {
        const mir = llc(ir, "-x=ir", stop);
        expect(llc(printMir(parseMir(mir)), "-run-pass=none")).toBe(llc(mir, "-run-pass=none"));
      }
    },
  );

  it("keeps its call sites and jump table when code is inserted", () => {
    const module = parseMir(
      llc(irFor("x86_64-linux-gnu", "-g"), "-x=ir", "-stop-before=greedy", "-emit-call-site-info"),
    );
    const [fn] = module.functions;
    const table = fn.fields.map("jumpTable");
    for (const block of fn.blocks) block.insert(new Instruction("NOOP", []), block.first);
    const [reread] = parseMir(llc(printMir(module), "-run-pass=none", "-emit-call-site-info")).functions;
    expect(reread.fields.list("callSites")).toHaveLength(3);
    expect(reread.fields.map("jumpTable").entries[0].blocks).toHaveLength(table.entries[0].blocks.length);
  });

  it("is made readable where llc cannot read its own", () => {
    const ir = `define amdgpu_kernel void @k(i32 %v) {
      "a b":
        call void @llvm.amdgcn.ds.gws.init(i32 %v, i32 0)
        fence seq_cst, !mmra !0
        ret void
      }
      !0 = !{!"amdgpu-synchronize-as", !"local"}`;
    const machine = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"];
    const mir = llc(ir, "-x=ir", "-stop-before=greedy", ...machine);
    expect(() => llc(mir, "-run-pass=none", ...machine)).toThrow();
    expect(llc(printMir(parseMir(mir)), "-start-before=greedy", ...machine)).toContain("ds_gws_init");
  });
});

describeWithTools(["llc-19"], "MIR that LLVM 19 prints", () => {
  it("means the same to it once reprinted", () => {
    const ir = `define amdgpu_kernel void @k(ptr addrspace(1) %p) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %odd = trunc i32 %id to i1
        br i1 %odd, label %then, label %end
      then:
        store i32 %id, ptr addrspace(1) %p
        br label %end
      end:
        ret void
      }`;
    const llc19 = (input, ...flags) =>
      runTool("llc-19", ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", ...flags, "-o", "-"], input);
    const mir = llc19(ir, "-stop-before=greedy");
    expect(llc19(printMir(parseMir(mir)), "-x=mir", "-run-pass=none")).toBe(llc19(mir, "-x=mir", "-run-pass=none"));
  });
});

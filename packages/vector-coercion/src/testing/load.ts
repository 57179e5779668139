import { FunctionContext, parseMir } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";

/** The first function of a MIR file, on gfx906. */
export function contextOf(text: string): FunctionContext {
  const [fn] = parseMir(text).functions;
  return new FunctionContext(fn, amdgpuTarget(fn, { triple: "amdgcn-amd-amdhsa", cpu: "gfx906" }));
}

/** A MIR file around a body. */
export function fileOf(body: string, fields = ""): string {
  const lines = body.trim().split("\n");
  return `---\nname: f\ntracksRegLiveness: true\n${fields}\nbody: |\n${lines.map((line) => `  ${line.trim()}`).join("\n")}\n...\n`;
}

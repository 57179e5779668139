import { join } from "node:path";
import { printed, ROOT, withScratchFolder } from "../tools.js";

export const TRIPLE = "riscv64-linux-gnu";
/** The libraries' headers are the host's. They come last, so that the C library's are those of the target. */
export const CLANG_FLAGS = ["-march=rv64gc", "-idirafter", "/usr/include", "-w"];
const CLANG = ["clang-22", `--target=${TRIPLE}`, ...CLANG_FLAGS];

export function sourceOf(program: string): string {
  return join(ROOT, "examples/riscv", `${program}.c`);
}

/** A program in `examples/riscv` after one run of clang. Without a plugin, Greedy allocates it. */
export function assemblyOf(program: string, flags: readonly string[], plugin?: string): Promise<string> {
  const load = plugin ? [`-fpass-plugin=${plugin}`] : [];
  return printed([...CLANG, ...flags, ...load, "-S", sourceOf(program), "-o", "-"]);
}

/** What the assembly prints when it is linked and run. */
export function outputOf(assembly: string): Promise<string> {
  return withScratchFolder(async (folder) => {
    const program = join(folder, "program");
    await printed([...CLANG, "-x", "assembler", "-", "-static", "-fuse-ld=lld", "-lm", "-o", program], assembly);
    return printed(["qemu-riscv64", program]);
  });
}

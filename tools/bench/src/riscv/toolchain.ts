import { join } from "node:path";
import { printed, ROOT, withScratchFolder } from "../tools.js";

/** The libraries' headers are the host's. They come last, so that the C library's are those of the target. */
const CLANG = ["--target=riscv64-linux-gnu", "-march=rv64gc", "-idirafter", "/usr/include", "-w"];
const LINK = ["-static", "-fuse-ld=lld", "-lm"];
/** llc takes the features of the object file, and so its ABI, from its flags alone. */
const LLC = ["-O2", "-mattr=+m,+a,+f,+d,+c", "-o", "-"];

function sourceOf(program: string): string {
  return join(ROOT, "examples/riscv", `${program}.c`);
}

function linkAndRun(args: readonly string[], input?: string): Promise<string> {
  return withScratchFolder(async (folder) => {
    await printed(["clang-22", ...CLANG, ...args, ...LINK, "-o", join(folder, "program")], input);
    return printed(["qemu-riscv64", join(folder, "program")]);
  });
}

/** What clang's own build of a program in `examples/riscv` prints. */
export function referenceOutput(program: string, flags: readonly string[]): Promise<string> {
  return linkAndRun([...flags, sourceOf(program)]);
}

/** A program in `examples/riscv` as MIR, just before register allocation. */
export async function mirOf(program: string, flags: readonly string[]): Promise<string> {
  const ir = await printed(["clang-22", ...CLANG, ...flags, "-S", "-emit-llvm", sourceOf(program), "-o", "-"]);
  return printed(["llc-22", ...LLC, "-x=ir", "-stop-before=greedy"], ir);
}

/** The assembly for some MIR. Greedy allocates whatever virtual registers it has. */
export function assemblyOf(mir: string): Promise<string> {
  // Read back from MIR, the label of an `asm goto` gets another name in llc's own assembler than in its output.
  const finish = ["-x=mir", "-start-before=greedy", "-verify-machineinstrs", "-no-integrated-as"];
  return printed(["llc-22", ...LLC, ...finish], mir);
}

/** What the assembly prints when it is linked and run. */
export function outputOf(assembly: string): Promise<string> {
  return linkAndRun(["-x", "assembler", "-"], assembly);
}

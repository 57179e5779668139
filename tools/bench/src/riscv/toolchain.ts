import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The libraries' headers are the host's. They come last, so that the C library's are those of the target. */
const CLANG = ["--target=riscv64-linux-gnu", "-march=rv64gc", "-idirafter", "/usr/include", "-w"];
const LINK = ["-static", "-fuse-ld=lld", "-lm"];
/** llc takes the features of the object file, and so its ABI, from its flags alone. */
const LLC = ["-O2", "-mattr=+m,+a,+f,+d,+c", "-o", "-"];
/** A wrong allocation may well loop for ever. */
const LONGEST_RUN_MS = 300_000;

function run(program: string, args: readonly string[], input = ""): string {
  return execFileSync(program, args, {
    input,
    encoding: "utf8",
    maxBuffer: 1 << 30,
    stdio: "pipe",
    timeout: LONGEST_RUN_MS,
  });
}

function sourceOf(program: string): string {
  return fileURLToPath(new URL(`../../../../examples/riscv/${program}.c`, import.meta.url));
}

function linkAndRun(args: readonly string[], input?: string): string {
  const folder = mkdtempSync(join(tmpdir(), "ssara-riscv-"));
  try {
    run("clang-22", [...CLANG, ...args, ...LINK, "-o", join(folder, "program")], input);
    return run("qemu-riscv64", [join(folder, "program")]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** What clang's own build of a program in `examples/riscv` prints. */
export function referenceOutput(program: string, flags: readonly string[]): string {
  return linkAndRun([...flags, sourceOf(program)]);
}

/** A program in `examples/riscv` as MIR, just before register allocation. */
export function mirOf(program: string, flags: readonly string[]): string {
  const ir = run("clang-22", [...CLANG, ...flags, "-S", "-emit-llvm", sourceOf(program), "-o", "-"]);
  return run("llc-22", [...LLC, "-x=ir", "-stop-before=greedy"], ir);
}

/** The assembly for some MIR. Greedy allocates whatever virtual registers it has. */
export function assemblyOf(mir: string): string {
  // Read back from MIR, the label of an `asm goto` gets another name in llc's own assembler than in its output.
  return run("llc-22", [...LLC, "-x=mir", "-start-before=greedy", "-verify-machineinstrs", "-no-integrated-as"], mir);
}

/** What the assembly prints when it is linked and run. */
export function outputOf(assembly: string): string {
  return linkAndRun(["-x", "assembler", "-"], assembly);
}

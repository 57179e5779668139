/*
 * Reads finished assembly back as MIR, so that one cost model can estimate the code of any compiler. llvm-mc gives each
 * instruction's opcode and operands, and the target's tables say which of those it writes.
 */
import { type LlvmOpcode, memoized, parseMir } from "@ssara/mir-ir/internal";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { printed } from "../tools.js";

const LABEL_OR_INSTRUCTION = /^([\w.$]+):|<MCInst #\d+ (\w+)((?:\s+; +<MCOperand .*)*)/gm;
const OPERAND = /<MCOperand (\w+):([^>]*)/g;
const BLOCK_LABEL = /\.LBB\w+/;
/** What the opcode of one encoding has beyond the name that MIR uses. */
const ENCODING = /_(?:vi|gfx\d\w*)$/;
/** From gfx11 on, these have other names in assembly than in MIR. */
const RENAMED: readonly (readonly [RegExp, string])[] = [
  [/^V_(ADD|SUB|SUBREV)_NC_/, "V_$1_"],
  [/^(S_(?:BUFFER_)?LOAD)_B32/, "$1_DWORD"],
  ...[2, 4, 8, 16].map((dwords) => [RegExp(`^(S_(?:BUFFER_)?LOAD)_B${32 * dwords}`), `$1_DWORDX${dwords}`] as const),
];

interface Form {
  readonly opcode: string;
  readonly defCount: number;
  readonly implicit: readonly string[];
  readonly endsBlock: boolean;
}

const formsFor = memoized((cpu: string) => {
  const [fn] = parseMir("name: empty\nbody: |\n  bb.0:\n").functions;
  const target = amdgpuTarget(fn, { cpu });
  return memoized((encoded: string): Form => {
    const info = target.opcode(encoded) as LlvmOpcode | undefined;
    if (!info) throw new Error(`the tables lack ${encoded}`);
    const stem = RENAMED.reduce((name, [from, to]) => name.replace(from, to), encoded.replace(ENCODING, ""));
    return {
      opcode: [stem, `${stem}_e64`].find((name) => target.opcode(name)) ?? encoded,
      defCount: info.defCount,
      implicit: [
        ...info.implicitDefs.map((name) => `implicit-def $${name}`),
        ...info.implicitUses.map((name) => `implicit $${name}`),
      ],
      endsBlock: /^S_(C?BRANCH|ENDPGM|SETPC)/.test(stem),
    };
  });
});

/** One function, whose lines hold the labels of their branches until all blocks have numbers. */
class Body {
  private readonly lines: string[] = [];
  private readonly numbers = new Map<string, number>();
  private blocks = 0;
  private isOpen = false;
  /** A branch that is too far for its field adds this label's distance to the program counter. */
  private farLabel: string | undefined;

  constructor(private readonly name: string) {}

  label(name: string): void {
    this.numbers.set(name, this.blocks);
    this.open();
  }

  add(form: Form, shown: string): void {
    if (!this.isOpen) this.open();
    const operands = Array.from(shown.matchAll(OPERAND), ([, kind, text]) => {
      if (kind === "Reg") return `$${text.toLowerCase()}`;
      const label = BLOCK_LABEL.exec(text)?.[0];
      if (label && !form.endsBlock) this.farLabel = label;
      return label && form.endsBlock ? label : kind === "Imm" ? text : "0";
    });
    const defs = form.defCount > 0 ? `${operands.splice(0, form.defCount).join(", ")} = ` : "";
    if (form.opcode !== "S_SETPC_B64")
      this.lines.push(`    ${defs}${form.opcode} ${[...operands, ...form.implicit].join(", ")}`);
    else this.lines.push(this.farLabel ? `    S_BRANCH ${this.farLabel}` : "    SI_RETURN");
    if (!form.endsBlock) return;
    this.isOpen = false;
    this.farLabel = undefined;
  }

  toMir(): string {
    if (this.lines.length === this.blocks) return "";
    const body = this.lines.join("\n").replace(RegExp(BLOCK_LABEL, "g"), (label) => `%bb.${this.numbers.get(label)}`);
    return `---\nname: ${this.name}\nbody: |\n${body}\n...\n`;
  }

  private open(): void {
    this.lines.push(`  bb.${this.blocks++}:`);
    this.isOpen = true;
  }
}

/** MIR with a function for each one of the assembly. It serves for estimates, and llc would not take it. */
export async function liftAssembly(assembly: string, cpu: string): Promise<string> {
  const listing = await printed(["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", `-mcpu=${cpu}`, "--show-inst"], assembly);
  const formOf = formsFor(cpu);
  const bodies: Body[] = [];
  for (const [, label, opcode, operands] of listing.matchAll(LABEL_OR_INSTRUCTION)) {
    if (opcode) bodies[bodies.length - 1].add(formOf(opcode), operands);
    else if (BLOCK_LABEL.test(label)) bodies[bodies.length - 1].label(label);
    else if (!label.startsWith(".")) bodies.push(new Body(label));
  }
  return bodies.map((body) => body.toMir()).join("");
}

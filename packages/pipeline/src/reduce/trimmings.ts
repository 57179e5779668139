// Takes away what surrounds the code: unused entries in a function's fields, and most of the embedded LLVM IR.
import { type FieldMap, type MachineFunction, MirModule } from "@ssara/mir-ir";

/** A global, a type, a group of attributes, a comdat or a numbered node. */
const IR_NAME = /[@%$](?:"[^"\n]*"|[\w$.-]+)|[#!]\d+/g;
const DEFINED_NAME = new RegExp(`^\\s*(?:(?:define|declare)\\s[^@]*(?=@)|attributes\\s+)?(${IR_NAME.source})`);
const DEFINITION = /^([ \t]*)(define\s.*\{)[ \t]*\n[\s\S]*?^[ \t]*\}[ \t]*$/gm;

/** A module of these functions. They are taken from the one that they were in. */
export function moduleOf(ir: string | undefined, functions: readonly MachineFunction[]): MirModule {
  const module = new MirModule(ir);
  for (const fn of functions) module.add(fn);
  return module;
}

function editList(fn: MachineFunction, key: string, edit: (entries: FieldMap[]) => FieldMap[]): void {
  const entries = edit(fn.fields.list(key));
  fn.fields.set(key, entries.length > 0 ? entries : undefined);
}

export function dropUnusedEntries(fn: MachineFunction): void {
  const operands = fn.blocks.flatMap((block) => block.instructions()).flatMap((instr) => instr.operands);
  const used = new Set(operands.flatMap((operand) => (operand.kind === "virtual" ? `${operand.register}` : [])));
  editList(fn, "liveins", (entries) =>
    entries.map((entry) => (used.has(`${entry["virtual-reg"]}`) ? entry : { reg: entry.reg })),
  );
  editList(fn, "registers", (entries) =>
    entries
      .filter(({ id }) => used.has(`%${id}`))
      .map(({ "preferred-register": hint, ...rest }) =>
        used.has(`${hint}`) || `${hint}`.startsWith("$") ? { ...rest, "preferred-register": hint } : rest,
      ),
  );
  const named = new Set(`${fn}`.match(/%stack\.\d+/g));
  fn.stack.splice(0, Infinity, ...fn.stack.filter(({ id }) => named.has(`%stack.${id}`)));
}

export function dropMemoryOperands(fn: MachineFunction): void {
  for (const block of fn.blocks) for (const instr of block.instructions()) instr.memory = "";
}

/** Cuts the functions' ties to the bodies in the IR, and then empties those. */
export function withoutIrBodies({ ir, functions }: MirModule): MirModule {
  for (const fn of functions) {
    for (const block of fn.blocks) {
      block.label = block.label.replace(/^\.[^ ]*| \(%ir-block\.[^,)]*\)|%ir-block\.[^,)]*, /g, "");
      for (const instr of block.instructions()) {
        instr.memory = instr.memory
          .replace(/%ir\.(?:"[^"]*"|[\w$.-]+)/g, "unknown-address")
          .replace(/, ![\w.]+ !\d+/g, "");
        instr.annotations = instr.annotations.replace(/(, )?debug-location !\d+$/, "");
      }
    }
    editList(fn, "stack", (entries) => entries.map(({ name: _, ...rest }) => rest));
  }
  return moduleOf(ir?.replace(DEFINITION, "$1$2\n$1  unreachable\n$1}"), functions);
}

/** Keeps of the IR only what the machine functions lead to, and the lines that define nothing, such as the triple. */
export function withoutUnusedIr({ ir, functions }: MirModule): MirModule {
  const entities = (ir?.match(/^[ \t]*define\s.*\{[ \t]*\n[\s\S]*?^[ \t]*\}[ \t]*\n|.*\n/gm) ?? []).filter(
    (text) => !/^\s*(;|$)/.test(text),
  );
  const nameOf = (text: string): string | undefined => DEFINED_NAME.exec(text)?.[1].replaceAll('"', "");
  const byName = new Map(entities.map((text) => [nameOf(text), text]));
  const kept = new Set([...entities.filter((text) => !nameOf(text)), ...functions.map((fn) => `@"${fn.name}"\n${fn}`)]);
  for (const text of kept) {
    // A function without a name for its comdat has one of its own name.
    const implied = /\scomdat\s/.test(text) ? [`$${nameOf(text)?.slice(1)}`] : [];
    for (const name of [...(text.match(IR_NAME) ?? []), ...implied])
      kept.add(byName.get(name.replaceAll('"', "")) ?? "");
  }
  return moduleOf(ir && entities.filter((text) => kept.has(text)).join(""), functions);
}

/** Named metadata, such as `!llvm.ident`, is what keeps most numbered nodes in use. */
export function withoutNamedMetadata({ ir, functions }: MirModule): MirModule {
  return moduleOf(ir?.replace(/^[ \t]*!(?!llvm\.module\.flags)[a-z][\w.]* = .*\n/gim, ""), functions);
}

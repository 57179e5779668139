import {
  Instruction,
  isRegister,
  type LateLoads,
  type LoadEvent,
  type MachineFunction,
  type Operand,
  OperandFlag,
  Operands,
  PhysicalOperand,
  type RegisterOperand,
} from "@ssara/mir-ir";

/** The counters of gfx12. Earlier processors count the first three as `vmcnt`, and the last two as `lgkmcnt`. */
const VECTOR_COUNTERS = ["load", "sample", "bvh"];
const LGKM_COUNTERS = ["ds", "km"];
/** By mnemonic, the counter of a memory access. The first match holds. */
const ACCESSES: readonly (readonly [RegExp, string])[] = [
  [/^ds_(?!param_load|direct_load|nop)/, "ds"],
  [/^image_(sample|gather|get_lod|msaa_load)/, "sample"],
  [/^image_bvh/, "bvh"],
  [/^(t?buffer|global|scratch|flat|image)_(load|store|atomic|get_resinfo)/, "load"],
  [/^s_((buffer_|scratch_)?(load|atomic)_|mem(real)?time|sendmsg_rtn)/, "km"],
];
/** The flag word before each group of assembly operands: a kind in three bits, then how many operands follow. */
const GROUP = { kindMask: 7, countShift: 3, countMask: 0x1fff, outputKinds: [2, 3] };
const NO_EVENTS: readonly LoadEvent[] = [];

/** The loads in a function's inline assembly, if it has both a load and a wait for its counter. */
export function lateLoadsOf(fn: MachineFunction, generation: number): LateLoads | undefined {
  const eventsOf = (instr: Instruction): readonly LoadEvent[] => {
    if (instr.opcode.startsWith("INLINEASM")) return eventsInAssembly(instr, generation);
    if (!instr.opcode.startsWith("S_WAIT")) return NO_EVENTS;
    const count = instr.operands.find((operand) => operand.kind === "immediate");
    return waitsOf(instr.opcode.toLowerCase(), String(count?.value), generation);
  };
  const issued = new Set<string>();
  const awaited = new Set<string>();
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      for (const event of eventsOf(instr)) {
        if (event.kind === "wait") awaited.add(event.counter);
        else if (event.result) issued.add(event.counter);
      }
    }
  }
  const tracked = new Set([...issued].filter((counter) => awaited.has(counter)));
  if (tracked.size === 0) return undefined;
  // No wait or barrier of the program reads EXEC, so that tells the added ones apart.
  const added = (opcode: string): Instruction =>
    new Instruction(opcode, [Operands.immediate(0), new PhysicalOperand("exec", OperandFlag.Implicit)]);
  return {
    eventsOf(instr) {
      const events = eventsOf(instr);
      return events.length > 0 ? events.filter(({ counter }) => tracked.has(counter)) : events;
    },
    wait: (counter) => added(generation >= 12 ? `S_WAIT_${counter.toUpperCase()}CNT` : "S_WAITCNT"),
    fence: () => added("SCHED_BARRIER"),
    isAdded: ({ opcode, operands: [, mark] }) =>
      /^(S_WAIT|SCHED_BARRIER$)/.test(opcode) && mark?.kind === "physical" && mark.name === "exec",
  };
}

function eventsInAssembly({ operands }: Instruction, generation: number): LoadEvent[] {
  const [template] = operands;
  if (template?.kind !== "text") return [];
  const groups = groupsOf(operands);
  const text = template.text
    .replace(/^&"?|"$/g, "")
    .replace(/\\([\da-f]{2})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\/\*[\s\S]*?\*\/|(;|\/\/).*/g, "")
    .replace(/\$\{(\d+)(:\w+)?\}/g, "$$$1")
    .replace(/\$(\d+)/g, (name, number) => String(groups[number]?.constant ?? name));
  return text.split("\n").flatMap((line): readonly LoadEvent[] => {
    const [, mnemonic = "", rest] = /^\s*(?:\S+:\s*)?(\w+)\s*(.*)/.exec(line.toLowerCase()) ?? [];
    const counter = ACCESSES.find(([names]) => names.test(mnemonic))?.[1];
    if (!counter) return waitsOf(mnemonic, rest, generation);
    const result = mnemonic.includes("store") ? undefined : groups[Number(/^\$(\d+)/.exec(rest)?.[1])]?.output;
    // From gfx10 on, vector accesses that return nothing have a counter of their own.
    if (!result && generation >= 10 && counter === "load" && !mnemonic.includes("load")) return NO_EVENTS;
    return [{ kind: "issue", counter, isOrdered: counter !== "km", result }];
  });
}

/** What `$0`, `$1` and so on stand for. */
function groupsOf(operands: readonly Operand[]): { output?: RegisterOperand; constant?: number }[] {
  const groups = [];
  for (let at = 2; at < operands.length; ) {
    const flags = numberIn(operands[at]);
    const first = operands[at + 1];
    if (flags === undefined || !first) break;
    const isOutput = GROUP.outputKinds.includes(flags & GROUP.kindMask);
    groups.push({ output: isOutput && isRegister(first) ? first : undefined, constant: numberIn(first) });
    at += 1 + ((flags >> GROUP.countShift) & GROUP.countMask);
  }
  return groups;
}

/** A flag word that is followed by its comment is kept as text. */
function numberIn(operand: Operand): number | undefined {
  if (operand.kind === "immediate") return operand.value;
  return operand.kind === "text" && /^\d/.test(operand.text) ? Number.parseInt(operand.text, 10) : undefined;
}

/** A count that cannot be read, such as a symbol, waits for nothing. */
function waitsOf(mnemonic: string, argument: string, generation: number): readonly LoadEvent[] {
  if (!mnemonic.startsWith("s_wait")) return NO_EVENTS;
  const on = (counters: readonly string[], outstanding: number): LoadEvent[] =>
    Number.isInteger(outstanding) ? counters.map((counter) => ({ kind: "wait", counter, outstanding })) : [];
  const number = Number(argument.split(",").at(-1)?.trim() || Number.NaN);
  const named = (counter: string): number =>
    Number(new RegExp(`${counter}(?:_sat)?\\s*\\((.+?)\\)`).exec(argument)?.[1]);
  const field = (shift: number, bits: number): number =>
    Number.isNaN(number) ? number : (number >> shift) & ((1 << bits) - 1);
  switch (mnemonic) {
    case "s_waitcnt": {
      if (Number.isNaN(number)) return [...on(VECTOR_COUNTERS, named("vmcnt")), ...on(LGKM_COUNTERS, named("lgkmcnt"))];
      const vector = generation >= 11 ? field(10, 6) : field(0, 4) + (generation >= 9 ? 16 * field(14, 2) : 0);
      const lgkm = generation >= 11 ? field(4, 6) : field(8, generation >= 10 ? 6 : 4);
      return [...on(VECTOR_COUNTERS, vector), ...on(LGKM_COUNTERS, lgkm)];
    }
    case "s_waitcnt_vmcnt":
      return on(VECTOR_COUNTERS, number);
    case "s_waitcnt_lgkmcnt":
      return on(LGKM_COUNTERS, number);
    case "s_wait_loadcnt_dscnt":
      return [...on(["load"], field(8, 6)), ...on(["ds"], field(0, 6))];
    case "s_wait_storecnt_dscnt":
      return on(["ds"], field(0, 6));
    case "s_wait_idle":
      return on([...VECTOR_COUNTERS, ...LGKM_COUNTERS], 0);
    default:
      return on(/^s_wait_(load|sample|bvh|ds|km)cnt$/.exec(mnemonic)?.slice(1) ?? [], number);
  }
}

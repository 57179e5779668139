import type { Instruction, LateLoads, LoadEvent, MachineFunction } from "@ssara/mir-ir/internal";
import { addedInstruction, isMarkedAsAdded } from "./added.js";
import { assemblyLines, isAssembly } from "./assembly.js";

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
const NO_EVENTS: readonly LoadEvent[] = [];

/** The loads in a function's inline assembly, if it has both a load and a wait for its counter. */
export function lateLoadsOf(fn: MachineFunction, generation: number): LateLoads | undefined {
  const eventsOf = (instr: Instruction): readonly LoadEvent[] => {
    if (isAssembly(instr)) return eventsInAssembly(instr, generation);
    if (!instr.opcode.startsWith("S_WAIT")) return NO_EVENTS;
    return waitsOf(instr.opcode.toLowerCase(), countsIn(instr), generation);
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
  return {
    eventsOf(instr) {
      const events = eventsOf(instr);
      return events.length > 0 ? events.filter(({ counter }) => tracked.has(counter)) : events;
    },
    wait: (counter) => addedInstruction(generation >= 12 ? `S_WAIT_${counter.toUpperCase()}CNT` : "S_WAITCNT", 0),
    fence: () => addedInstruction("SCHED_BARRIER", 0),
    isAdded: (instr) => isMarkedAsAdded(instr) && /^(S_WAIT|SCHED_BARRIER$)/.test(instr.opcode),
  };
}

/** A wait's operand, as assembly would have it. LLVM 23 prints `.Vmcnt_0_Lgkmcnt_2` in place of a number. */
function countsIn({ operands }: Instruction): string {
  const [first] = operands;
  if (first?.kind === "text") return first.text.toLowerCase().replace(/_(\d+)/g, "($1)");
  return String(operands.find((operand) => operand.kind === "immediate")?.value);
}

function eventsInAssembly(instr: Instruction, generation: number): LoadEvent[] {
  return assemblyLines(instr).flatMap(({ mnemonic, rest, result: first }): readonly LoadEvent[] => {
    const counter = ACCESSES.find(([names]) => names.test(mnemonic))?.[1];
    if (!counter) return waitsOf(mnemonic, rest, generation);
    const result = mnemonic.includes("store") ? undefined : first;
    // From gfx10 on, vector accesses that return nothing have a counter of their own.
    if (!result && generation >= 10 && counter === "load" && !mnemonic.includes("load")) return NO_EVENTS;
    return [{ kind: "issue", counter, isOrdered: counter !== "km", result }];
  });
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
      if (Number.isNaN(number)) return [...on(["load"], named("loadcnt")), ...on(["ds"], named("dscnt"))];
      return [...on(["load"], field(8, 6)), ...on(["ds"], field(0, 6))];
    case "s_wait_storecnt_dscnt":
      return on(["ds"], field(0, 6));
    case "s_wait_idle":
      return on([...VECTOR_COUNTERS, ...LGKM_COUNTERS], 0);
    default:
      return on(/^s_wait_(load|sample|bvh|ds|km)cnt$/.exec(mnemonic)?.slice(1) ?? [], number);
  }
}

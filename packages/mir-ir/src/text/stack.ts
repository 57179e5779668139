import type { MachineFunction } from "../ir/function.js";
import type { StackObject, StackObjectType } from "../ir/register.js";
import type { FieldMap } from "./fields.js";
import { MIR_LIMITS } from "./limits.js";

const TYPES: readonly StackObjectType[] = ["default", "spill-slot", "variable-sized"];

/** Fills `fn.stack` from the `stack:` field. */
export function readStack(fn: MachineFunction): void {
  const fail = (reason: string): never => fn.fields.fail("stack", reason);
  const entries = fn.fields.list("stack");
  const value = fn.fields.get("stack");
  if (value && (!Array.isArray(value) || value.length !== entries.length)) fail("expected a list of objects");
  const ids = new Set<number>();
  for (const entry of entries) {
    const count = (key: string, absent?: string): number => {
      const text = entry[key] ?? absent;
      return typeof text === "string" && /^(\d+|0x[\da-f]+)$/i.test(text)
        ? Number(text)
        : fail(`'${key}' must be a number`);
    };
    const id = count("id");
    if (id > MIR_LIMITS.number) fail(`the id ${entry.id} is too large`);
    if (ids.has(id)) fail(`%stack.${id} is defined twice`);
    ids.add(id);
    const type =
      TYPES.find((each) => each === (entry.type ?? "default")) ?? fail(`'type' must be one of ${TYPES.join(", ")}`);
    const stackId = entry["stack-id"] ?? "default";
    if (typeof stackId !== "string") fail("'stack-id' must be a name");
    else {
      const place = stackId === "incoming" || stackId === "outgoing" ? { offset: count("offset", "0") } : {};
      fn.stack.push({ id, type, size: count("size", "0"), alignment: count("alignment", "1"), stackId, ...place });
    }
  }
  fn.stack.sort((a, b) => a.id - b.id);
}

/** Makes the `stack:` field list what `fn.stack` does. Objects that it already lists keep all their properties. */
export function writeStack(fn: MachineFunction): void {
  keepFirstVariables(fn);
  const entries = fn.fields.list("stack");
  const listed = new Set(entries.map((entry) => Number(entry.id)));
  const present = new Set(fn.stack.map((object) => object.id));
  const added = fn.stack.filter((object) => !listed.has(object.id));
  if (added.length === 0 && present.size === listed.size) return;
  fn.fields.set("stack", [...entries.filter((entry) => present.has(Number(entry.id))), ...added.map(entryOf)]);
}

/** Where variables share an object, llc prints their metadata run together, and cannot read that. It can read one. */
function keepFirstVariables({ fields }: MachineFunction): void {
  if (!/debug-info-variable: *'!\d+!/.test(fields.text("stack") ?? "")) return;
  const firstOf = (entry: FieldMap, key: string): FieldMap => {
    const first = /^!\d+|^!\w+\(.*?\)(?=!|$)/.exec(String(entry[key] ?? ""))?.[0];
    return first ? { ...entry, [key]: first } : entry;
  };
  const keys = ["debug-info-variable", "debug-info-expression", "debug-info-location"];
  fields.set(
    "stack",
    fields.list("stack").map((entry) => keys.reduce(firstOf, entry)),
  );
}

function entryOf({ id, type, size, alignment, stackId, offset }: StackObject): FieldMap {
  return {
    id: `${id}`,
    type,
    size: `${size}`,
    alignment: `${alignment}`,
    "stack-id": stackId,
    ...(offset !== undefined && { offset: `${offset}` }),
  };
}

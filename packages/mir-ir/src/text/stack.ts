import type { MachineFunction } from "../ir/function.js";
import type { StackObjectType } from "../ir/register.js";

/** Fills `fn.stack` from the `stack:` field. */
export function readStack(fn: MachineFunction): void {
  for (const entry of fn.fields.list("stack")) {
    fn.stack.push({
      id: Number(entry.id),
      type: (entry.type ?? "default") as StackObjectType,
      size: Number(entry.size ?? 0),
      alignment: Number(entry.alignment ?? 1),
      stackId: String(entry["stack-id"] ?? "default"),
    });
  }
  fn.stack.sort((a, b) => a.id - b.id);
}

/** Makes the `stack:` field list what `fn.stack` does. Objects that it already lists keep all their properties. */
export function writeStack(fn: MachineFunction): void {
  const entries = fn.fields.list("stack");
  const listed = new Set(entries.map((entry) => Number(entry.id)));
  const present = new Set(fn.stack.map((object) => object.id));
  const added = fn.stack.filter((object) => !listed.has(object.id));
  if (added.length === 0 && present.size === listed.size) return;
  fn.fields.set("stack", [
    ...entries.filter((entry) => present.has(Number(entry.id))),
    ...added.map(({ id, type, size, alignment, stackId }) => ({
      id: `${id}`,
      type,
      size: `${size}`,
      alignment: `${alignment}`,
      "stack-id": stackId,
    })),
  ]);
}

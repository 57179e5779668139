/**
 * Before allocation, llc lays a function's locals out as one block, and may reach one of them from the address of
 * another. That block also puts arrays next to the stack protector. MIR text keeps each `local-offset`, but not that
 * they bind, so llc lays the objects out afresh: in the order listed, each at its own alignment. Listing them in the
 * block's order, from a start that is aligned for them all, gives the same distances.
 */
import type { FieldMap, MachineFunction } from "@ssara/mir-ir";

const OFFSET = "local-offset";

interface Local {
  readonly entry: FieldMap;
  readonly offset: number;
  readonly size: number;
  readonly alignment: number;
}

interface Block {
  /** In the order in which they were placed. */
  readonly locals: readonly Local[];
  readonly growsDown: boolean;
}

/** Nothing if no distance can matter, or if llc did not make the block. */
function blockOf({ fields, stack }: MachineFunction): Block | undefined {
  if (stack.length < 2 || !Number(fields.map("frameInfo").localFrameSize)) return undefined;
  const locals = fields
    .list("stack")
    .filter((entry) => entry[OFFSET] !== undefined)
    .map((entry) => ({
      entry,
      offset: Number(entry[OFFSET]),
      size: Number(entry.size ?? 0),
      alignment: Number(entry.alignment ?? 1),
    }));
  const growsDown = locals.some(({ offset }) => offset < 0);
  const direction = growsDown ? -1 : 1;
  locals.sort((a, b) => direction * (a.offset - b.offset || a.size - b.size));
  return locals.length < 2 ? undefined : { locals, growsDown };
}

function followsFromOrder({ locals, growsDown }: Block): boolean {
  let end = 0;
  return locals.every(({ offset, size, alignment }) => {
    const distance = Math.ceil((growsDown ? end + size : end) / alignment) * alignment;
    end = growsDown ? distance : distance + size;
    return distance === Math.abs(offset);
  });
}

/** What is lost of the frame's layout, if {@link fixLocalBlock} cannot bring it back. */
export function lossInFrame(fn: MachineFunction): string | undefined {
  const block = blockOf(fn);
  return block && !followsFromOrder(block) ? "the distances between its locals" : undefined;
}

/** Makes llc's fresh layout keep the block's distances. The objects keep their ids. Call it last, before printing. */
export function fixLocalBlock(fn: MachineFunction): void {
  const block = blockOf(fn);
  if (!block) return;
  const { fields } = fn;
  const { locals, growsDown } = block;
  const listed = fields.list("stack");
  const alignment = locals.reduce((most, local) => Math.max(most, local.alignment), 1);
  const isAligned = locals[0].alignment === alignment;
  const placed = locals.map(({ entry }) => entry);
  const inBlock = new Set(placed);
  if (isAligned && listed.filter((entry) => inBlock.has(entry)).every((entry, at) => entry === placed[at])) return;

  const entries = placed.map(({ [OFFSET]: _, ...entry }): FieldMap => entry);
  if (!isAligned && !growsDown) entries[0] = { ...entries[0], alignment: `${alignment}` };
  else if (!isAligned) {
    // Here it is the first object's end that must be aligned, which takes another object above it.
    const id = (fn.stack.at(-1)?.id ?? -1) + 1;
    fn.stack.push({ id, type: "default", size: 1, alignment, stackId: "default" });
    entries.unshift({ id: `${id}`, size: "1", alignment: `${alignment}` });
    // llc would put the protector above that one. It has no other use for the field by now.
    fields.set("frameInfo", { ...fields.map("frameInfo"), stackProtector: undefined });
  }
  fields.set("stack", [...entries, ...listed.filter((entry) => !inBlock.has(entry))]);
}

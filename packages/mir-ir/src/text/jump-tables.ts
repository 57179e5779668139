import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { FieldMap, FieldValue } from "./fields.js";

const FIELD = "jumpTable";

function listOf(value: FieldValue | undefined): readonly FieldValue[] {
  return Array.isArray(value) ? value : [];
}

function entriesOf(fn: MachineFunction): FieldMap[] {
  return listOf(fn.fields.map(FIELD).entries).map((entry) => (entry ?? {}) as FieldMap);
}

function numberOf(reference: FieldValue): number {
  return Number(/^%bb\.(\d+)/.exec(String(reference))?.[1]);
}

/** Fills `fn.jumpTables` from the `jumpTable:` field. */
export function readJumpTables(fn: MachineFunction): void {
  const entries = entriesOf(fn);
  if (entries.length === 0) return;
  const byNumber = new Map(fn.blocks.map((block) => [block.number, block]));
  const blockOf = (reference: FieldValue): Block =>
    byNumber.get(numberOf(reference)) ?? fn.fields.fail(FIELD, `there is no block ${reference}`);
  for (const { blocks } of entries) fn.jumpTables.push(listOf(blocks).map(blockOf));
}

/** Makes the `jumpTable:` field list what `fn.jumpTables` does. */
export function writeJumpTables(fn: MachineFunction): void {
  if (fn.jumpTables.length === 0) return;
  const entries = entriesOf(fn);
  const isListed = fn.jumpTables.every(
    (table, at) => `${table.map(({ number }) => number)}` === `${listOf(entries[at]?.blocks).map(numberOf)}`,
  );
  if (isListed) return;
  const updated = fn.jumpTables.map((table, at) => ({
    id: entries[at]?.id ?? `${at}`,
    blocks: table.map(({ number }) => `%bb.${number}`),
  }));
  fn.fields.set(FIELD, { ...fn.fields.map(FIELD), entries: updated });
}

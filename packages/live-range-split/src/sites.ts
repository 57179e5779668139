import {
  type Block,
  type Instruction,
  type MachineFunction,
  OperandFlag,
  type VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir";

/** All that one instruction, one bundle or one PHI input does with a register. */
export interface Site {
  /** For a PHI input, the predecessor. */
  readonly block: Block;
  /** The instruction or the head of the bundle. None for a PHI input, which is read at the end of its block. */
  readonly at: Instruction | undefined;
  readonly operands: VirtualOperand[];
  /** It needs the register's earlier contents: it uses them, or writes only some lanes and keeps the others. */
  reads: boolean;
  writes: boolean;
}

/** Orders two places of one block. A place is before an instruction, or without one at the block's end. */
export function comparePlaces(a: Instruction | undefined, b: Instruction | undefined): number {
  if (a === b) return 0;
  return a && (!b || a.comesBefore(b)) ? -1 : 1;
}

/** The first instruction of the bundle that holds this one. */
export function bundleHead(instr: Instruction): Instruction {
  let head = instr;
  while (head.bundled && head.previous) head = head.previous;
  return head;
}

/** The place after an instruction's bundle. */
export function placeAfter(instr: Instruction): Instruction | undefined {
  let next = instr.next;
  while (next?.bundled) next = next.next;
  return next;
}

/** Whether the site is more than a debug or an `undef` use. */
export function isReal(site: Site): boolean {
  return site.reads || site.writes;
}

/** By {@link VirtualRegister.id}, each register's sites. Those of one block are in order. */
export function collectSites(fn: MachineFunction): Site[][] {
  const all = fn.registers.map((): Site[] => []);
  const phiInputs: Site[] = [];
  for (const block of fn.blocks) {
    let head = block.first;
    for (let instr = block.first; instr; instr = instr.next) {
      if (!instr.bundled) head = instr;
      const { operands } = instr;
      for (let index = 0; index < operands.length; index++) {
        const operand = operands[index];
        if (operand.kind !== "virtual") continue;
        const source = instr.isPhi && index > 0 ? operands[index + 1] : undefined;
        if (source?.kind === "block") {
          phiInputs.push({
            block: source.block,
            at: undefined,
            operands: [operand],
            reads: operand.isRead,
            writes: false,
          });
          continue;
        }
        const sites = all[operand.register.id];
        if (sites.at(-1)?.at !== head) sites.push({ block, at: head, operands: [], reads: false, writes: false });
        addOperand(sites[sites.length - 1], instr, operand);
      }
    }
  }
  for (const site of phiInputs) all[site.operands[0].register.id].push(site);
  return all;
}

function addOperand(site: Site, instr: Instruction, operand: VirtualOperand): void {
  site.operands.push(operand);
  if (instr.isDebug) return;
  const isFresh = operand.has(OperandFlag.Undef | OperandFlag.Internal);
  site.reads ||= !isFresh && (!operand.isDef || (operand.subreg !== undefined && !site.writes));
  site.writes ||= operand.isDef;
}

/** Groups things by block, keeping their order. */
export function byBlock<Item extends { readonly block: Block }>(items: Iterable<Item>): Map<Block, Item[]> {
  const groups = new Map<Block, Item[]>();
  for (const item of items) append(groups, item.block, item);
  return groups;
}

export function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Makes all operands of a site name another register. */
export function renameSite(site: Site, register: VirtualRegister): void {
  for (const operand of site.operands) operand.register = register;
}

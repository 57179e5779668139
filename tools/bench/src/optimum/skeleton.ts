/*
 * A skeleton is real code reduced to a pure spilling problem. It keeps the blocks, and the VGPR operands of each
 * instruction, tuples and subregisters included. Every opcode becomes an S_NOP, which no allocator can recompute,
 * move or merge, and every branch a uniform one. So the exact optimum is a true floor for both allocators.
 */
import {
  type Block,
  type FunctionContext,
  laneTable,
  loopForest,
  OperandFlag,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { weightAt } from "../numbers.js";
import { type Flow, type FlowBlock, livePoints, pointAfter } from "./problem.js";

interface Mention {
  readonly register: VirtualRegister;
  readonly subreg?: string;
  readonly isDef: boolean;
  /** Whether it is a partial definition that leaves the other dwords undefined. */
  readonly isUndef?: boolean;
  readonly dwords: readonly number[];
}

interface Bone extends Pick<FlowBlock, "weight" | "edges"> {
  readonly instrs: Mention[][];
}

export class Skeleton {
  readonly flow: Flow;
  /** The most dwords live at once. */
  readonly peak: number;
  /** How many instructions it has. */
  readonly size: number;
  private readonly bones: readonly Bone[];

  /** @param only A block to take alone. What is live into it is defined above it, and what is live out is read below. */
  constructor(
    private readonly context: FunctionContext,
    only?: { readonly block: Block; readonly liveOut: Iterable<number> },
  ) {
    if (only) {
      const readers = this.readersOf(only.liveOut);
      this.bones = [{ weight: 1, edges: [], instrs: [...this.mentionsIn(only.block), ...readers] }];
    } else this.bones = context.fn.blocks.map((block) => this.boneOf(block));
    this.defineEverything();
    this.flow = flowOf(this.bones);
    this.peak = livePoints(this.flow).reduce((peak, points) => points.reduce((a, b) => Math.max(a, b.size), peak), 0);
    this.size = this.bones.reduce((size, { instrs }) => size + instrs.length, 0);
  }

  /** A MIR file for gfx900 that llc and ssara both read. */
  mir(budget: number): string {
    const body = this.bones.flatMap(({ instrs, edges }, at) => [
      `bb.${at}:`,
      `  successors: ${edges.map(({ to }) => `%bb.${to}`).join(", ")}`,
      ...instrs.map((mentions) => `  S_NOP 0, ${mentions.map(printMention).join(", ")}`),
      ...edges.slice(1).map(({ to }) => `  S_CBRANCH_SCC1 %bb.${to}, implicit undef $scc`),
      edges.length > 0 ? `  S_BRANCH %bb.${edges[0].to}` : "  S_ENDPGM 0",
    ]);
    return `--- |
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @skeleton() #0 {
    unreachable
  }
  attributes #0 = { "target-cpu"="gfx900" "amdgpu-flat-work-group-size"="1,256" "amdgpu-num-vgpr"="${budget}" }
...
---
name: skeleton
tracksRegLiveness: true
isSSA: false
machineFunctionInfo:
  isEntryFunction: true
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  stackPtrOffsetReg: '$sgpr32'
body: |
${body.map((line) => `  ${line}\n`).join("")}...
`;
  }

  private boneOf(block: Block): Bone {
    const loops = this.context.get(loopForest);
    const depth = loops.depthOf(block);
    const edges = block.successors.map((to) => ({ to: to.index, weight: weightAt(depth - loops.exitsOn(block, to)) }));
    return { weight: weightAt(depth), edges, instrs: this.mentionsIn(block) };
  }

  private mentionsIn(block: Block): Mention[][] {
    const lanes = this.context.get(laneTable);
    const all = block.instructions().map(({ operands, isDebug }) =>
      operands.flatMap((operand): Mention[] => {
        if (isDebug || operand.kind !== "virtual" || !(operand.isDef || operand.isRead)) return [];
        const { register, subreg, isDef } = operand;
        if (lanes.classOf(register).bank.name !== "vgpr") return [];
        const dwords = range(lanes.firstOf(operand), lanes.widthOf(operand));
        return [{ register, subreg, isDef, isUndef: operand.has(OperandFlag.Undef), dwords }];
      }),
    );
    return all.filter(({ length }) => length > 0);
  }

  /** For each register, one instruction that reads the given dwords of it. */
  private readersOf(dwords: Iterable<number>): Mention[][] {
    const lanes = this.context.get(laneTable);
    const live = new Set(dwords);
    return this.registersOf(live).map((register) => {
      const whole = this.whole(register, false);
      if (whole.dwords.every((dword) => live.has(dword))) return [whole];
      return whole.dwords
        .filter((dword) => live.has(dword))
        .map((dword) => ({ ...whole, subreg: `sub${dword - lanes.baseOf(register)}`, dwords: [dword] }));
    });
  }

  /** Gives a definition to each dword that could be read without one, so that no allocator gets it for nothing. */
  private defineEverything(): void {
    const points = livePoints(flowOf(this.bones));
    this.bones.forEach(({ instrs }, block) => {
      instrs.forEach((mentions, at) => {
        const live = points[block][pointAfter(at)];
        instrs[at] = mentions.map((mention) => {
          if (!mention.isUndef) return mention;
          const whole = this.whole(mention.register, true);
          return whole.dwords.some((dword) => live.has(dword) && !mention.dwords.includes(dword)) ? whole : mention;
        });
      });
    });
    const undefinedAtEntry = livePoints(flowOf(this.bones))[0][0];
    for (const register of this.registersOf(undefinedAtEntry).reverse()) {
      this.bones[0].instrs.unshift([this.whole(register, true)]);
    }
  }

  private registersOf(dwords: Iterable<number>): VirtualRegister[] {
    const lanes = this.context.get(laneTable);
    return [...new Set([...dwords].sort((a, b) => a - b).map((dword) => lanes.registerOf(dword)))];
  }

  private whole(register: VirtualRegister, isDef: boolean): Mention {
    const lanes = this.context.get(laneTable);
    return { register, isDef, dwords: range(lanes.baseOf(register), lanes.sizeOf(register)) };
  }
}

function range(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, at) => first + at);
}

function flowOf(bones: readonly Bone[]): Flow {
  return bones.map(({ instrs, weight, edges }) => ({
    weight,
    edges,
    accesses: instrs.map((mentions) => ({
      reads: mentions.flatMap(({ isDef, dwords }) => (isDef ? [] : dwords)),
      writes: mentions.flatMap(({ isDef, dwords }) => (isDef ? dwords : [])),
    })),
  }));
}

function printMention({ register, subreg, isDef, isUndef }: Mention): string {
  const name = `%${register.id}${subreg ? `.${subreg}` : ""}`;
  return isDef ? `implicit-def ${isUndef ? "undef " : ""}${name}:${register.className}` : `implicit ${name}`;
}

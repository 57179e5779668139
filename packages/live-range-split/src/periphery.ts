import { type Analysis, type Block, type Loop, loopForest } from "@ssara/mir-ir";

/** How a loop is joined to the code around it. */
export interface Periphery {
  /** The edges into it. Only an irreducible loop has any that do not lead to its header. */
  readonly entries: readonly (readonly [from: Block, to: Block])[];
  /** The blocks outside that it leads to. */
  readonly exits: readonly Block[];
}

/** Each loop's periphery, found when it is first asked for. */
export const peripheries: Analysis<(loop: Loop) => Periphery> = {
  name: "loop-peripheries",
  graphOnly: true,
  compute(context) {
    const forest = context.get(loopForest);
    const known = new Map<Loop, Periphery>();
    return (loop) => {
      const isOutside = (block: Block): boolean => !forest.contains(loop, block);
      const periphery = known.get(loop) ?? {
        entries: loop.blocks.flatMap((to) => to.predecessors.filter(isOutside).map((from) => [from, to] as const)),
        exits: [...new Set(loop.blocks.flatMap((block) => block.successors.filter(isOutside)))],
      };
      known.set(loop, periphery);
      return periphery;
    };
  },
};

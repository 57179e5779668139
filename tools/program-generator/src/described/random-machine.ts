import type { Random } from "../random.js";
import {
  type Convention,
  type FixedRegister,
  type Hardware,
  isComplete,
  type Operation,
  type Registers,
  span,
} from "./hardware.js";
import { randomConstraints } from "./random-constraints.js";
import { randomCall, randomConvention } from "./random-convention.js";
import { randomRegisters } from "./random-registers.js";

const KINDS: readonly Operation["kind"][] = [
  ...["pure", "pure", "pure", "pure", "effect", "effect", "effect"],
  ...["call", "call", "branch", "branch", "branch", "return"],
] as const;

const PLAIN = {
  ...{ defs: [], uses: [], ties: [], earlyClobbers: [], reads: [], writes: [], clobbers: [] },
  ...{ fixedDefs: new Map(), fixedUses: new Map(), orStack: [], mostOnStack: undefined, commutes: undefined },
  ...{ rest: undefined, stacked: undefined, constant: "imm" as const },
};

/**
 * A random machine. Each class has an operation that makes a value from nothing, and one that shows it. The others get
 * their operands by placing them in real registers one by one, so each can be allocated, however tightly.
 */
export function randomMachine(random: Random): Hardware {
  const registers = randomRegisters(random);
  const operations: Operation[] = [];
  const add = (kind: Operation["kind"], traits: Partial<Operation>): void => {
    const number = operations.length;
    const name = `${kind.toUpperCase()}${number}`;
    operations.push({ name, number, kind, ...PLAIN, readsFlags: false, flags: "kept", ...traits });
  };
  for (const regClass of registers.classes) {
    add(random.pick(["pure", "effect"]), { defs: [regClass] });
    add("effect", { uses: [regClass] });
  }
  add("branch", {});
  // Whatever a branch reads unnamed holds no value between any two blocks, so all share one such register.
  const counter = random.pick(random.pick(registers.banks).open);
  const convention = random.chance(0.4) ? randomConvention(random, registers, registers.ambiguous) : undefined;
  for (const kind of KINDS) {
    const placer = new Placer(random, registers, kind, counter, convention);
    add(kind, convention && kind === "call" ? randomCall(random, registers, convention) : placer.place());
  }
  const { banks, names, reserved, zero, classes, moves } = registers;
  return { banks, names, reserved, zero, classes, moves, operations, convention };
}

/** Chooses the operands of one operation. */
class Placer {
  private readonly read = new Set<number>();
  private readonly written = new Set<number>();

  constructor(
    private readonly random: Random,
    private readonly registers: Registers,
    private readonly kind: Operation["kind"],
    private readonly counter: number,
    private readonly convention: Convention | undefined,
  ) {}

  place(): Partial<Operation> {
    const { random, kind, read, written } = this;
    // An epilogue restores these before the return reads anything.
    if (kind === "return") for (const register of this.convention?.calleeSaved ?? []) read.add(register);
    const fixedShare = { pure: 0.1, effect: 0.2, call: 0.8, branch: 0, return: 0.6 }[kind];
    const reads = this.placeAll(random.chance(fixedShare) ? 1 + random.below(3) : 0, [read], true);
    if (kind === "branch" && random.chance(0.1)) reads.push(this.claimCounter());
    const uses = this.placeAll(random.below(kind === "pure" || kind === "effect" ? 5 : 3), [read], false);
    if (kind === "return") {
      const fixedUses = new Map(this.convention ? uses.map(({ start }, at) => [at, start]) : []);
      return { reads, uses: uses.map(({ regClass }) => regClass), fixedUses };
    }
    const writes = this.placeAll(random.chance(fixedShare) ? 1 + random.below(2) : 0, [written], true);
    // A branch's result must get to the next block in other registers than that one.
    if (kind === "branch") written.add(this.counter);

    const defs: FixedRegister[] = [];
    const ties: [number, number][] = [];
    const earlyClobbers: number[] = [];
    for (let count = random.pick([0, 1, 1, 1, 2, 3]); count > 0; count--) {
      const isEarly = random.chance(0.2);
      const at = random.below(2 * uses.length + 1);
      const isTied = at < uses.length && this.claim(uses[at], [written]);
      const [def] = isTied ? [uses[at]] : this.placeAll(1, isEarly ? [read, written] : [written], false);
      if (!def) continue;
      if (isTied) ties.push([defs.length, at]);
      if (isEarly) earlyClobbers.push(defs.length);
      defs.push(def);
    }
    const lostShare = random.chance(kind === "call" ? 1 : 0.1) ? random.pick([0.3, 0.6, 1]) : 0;
    const clobbers = span(0, this.registers.names.length).filter(
      (register) => !this.registers.reserved.includes(register) && random.chance(lostShare),
    );
    const flags = random.pick<Operation["flags"]>(["kept", "kept", "written", kind === "call" ? "clobbered" : "kept"]);
    const readsFlags = kind !== "call" && random.chance(0.25);
    return {
      ...randomConstraints(random, this.registers, kind, defs, uses, { ties, earlyClobbers }),
      defs: defs.map(({ regClass }) => regClass),
      uses: uses.map(({ regClass }) => regClass),
      ties,
      earlyClobbers,
      reads,
      writes,
      clobbers,
      readsFlags,
      flags,
    };
  }

  private claimCounter(): FixedRegister {
    const regClass = this.registers.classes.find((each) => isComplete(each) && each.members.has(this.counter));
    this.read.add(this.counter);
    return { regClass: regClass as FixedRegister["regClass"], start: this.counter };
  }

  /** Up to `count` operands, in registers that none of the `taken` sets has yet. */
  private placeAll(count: number, taken: readonly Set<number>[], isFixed: boolean): FixedRegister[] {
    const { random } = this;
    const classes = this.registers.classes.filter((each) => !isFixed || isComplete(each));
    const placed: FixedRegister[] = [];
    for (let tries = 3 * count; tries > 0 && placed.length < count; tries--) {
      const regClass = random.pick(classes);
      const operand = { regClass, start: random.pick([...regClass.members.keys()]) };
      if (this.claim(operand, taken)) placed.push(operand);
    }
    return placed;
  }

  private claim({ regClass, start }: FixedRegister, taken: readonly Set<number>[]): boolean {
    const wanted = span(start, regClass.lanes);
    if (wanted.some((each) => !regClass.bank.open.includes(each) || taken.some((set) => set.has(each)))) return false;
    for (const set of taken) for (const each of wanted) set.add(each);
    return true;
  }
}

import type { Random } from "../random.js";
import {
  CHUNKS,
  isComplete,
  type Move,
  type RegisterBank,
  type RegisterClass,
  type Registers,
  span,
} from "./hardware.js";

/** How a bank holds narrow values: not at all, under names such as `eax`, or under the same names as wide ones. */
type Widths = "one" | "aliased" | "same-names";

/** Banks with reserved registers, narrow names, tuples at any alignment and small classes, and the moves for them. */
export function randomRegisters(random: Random): Registers & Pick<Drafter, "moves" | "ambiguous"> {
  const drafter = new Drafter(random);
  for (const prefix of ["r", "f", "v"].slice(0, random.pick([1, 1, 2, 2, 3]))) drafter.addBank(prefix);
  drafter.connectBanks();
  return drafter;
}

class Drafter {
  readonly banks: RegisterBank[] = [];
  readonly names: string[] = [];
  readonly reserved: number[] = [];
  readonly classes: RegisterClass[] = [];
  readonly moves: Move[] = [];
  zero: number | undefined = undefined;
  /** A further class there would not say which of the two widths it has. */
  readonly ambiguous = new Set<RegisterBank>();

  constructor(private readonly random: Random) {}

  addBank(prefix: string): void {
    const { random, names } = this;
    const first = names.length;
    const size = random.pick([2, 3, 3, 4, 4, 5, 6, 8, 12]);
    for (let at = 0; at < size; at++) names.push(`${prefix}${at}`);
    const limit = size > 3 && random.chance(0.3) ? 3 + random.below(size - 3) : size;
    const reserved = limit > 2 && random.chance(0.4) ? [first + random.below(size)] : [];
    this.reserved.push(...reserved);
    if (random.chance(0.5)) this.zero ??= reserved[0];
    const open = span(first, limit).filter((register) => !reserved.includes(register));
    const statesWidths = random.chance(0.5);
    const bank = { name: `${prefix}bank`, bits: random.pick([32, 64, 64]), first, size, limit, open, statesWidths };
    this.banks.push(bank);

    const widths = random.pick<Widths>(["one", "one", "aliased", "aliased", "same-names"]);
    const isAmbiguous = widths === "same-names" && !statesWidths;
    if (isAmbiguous) this.ambiguous.add(bank);
    const all = span(first, size);
    const singles = [this.addClass(bank, 1, CHUNKS, all, "")];
    for (let chunks = 1; chunks < CHUNKS && widths !== "one"; chunks++) {
      if (random.chance(0.7))
        singles.push(this.addClass(bank, 1, chunks, all, widths === "aliased" ? `n${chunks}` : ""));
    }
    for (const regClass of singles) this.addMoves(regClass, regClass.chunks === CHUNKS || isAmbiguous);
    if (isAmbiguous) return;
    for (let count = random.below(5); count > 0; count--) this.addSubclass(random.pick(singles));
    for (const lanes of [2, 2, 3, 4]) if (random.chance(0.3)) this.addTuples(bank, lanes);
  }

  /** Copies between some banks, some of them only from or to a small class. */
  connectBanks(): void {
    const { random } = this;
    for (const to of this.banks) {
      for (const from of this.banks) {
        if (to === from || random.chance(0.4)) continue;
        const [written, read] = [to, from].map((bank) => {
          const whole = this.classes.filter((each) => each.bank === bank && each.lanes === 1 && each.chunks === CHUNKS);
          return random.chance(0.7) ? whole[0] : random.pick(whole);
        });
        this.addMove("copy", written, read);
      }
    }
  }

  private addSubclass({ bank, lanes, chunks, members }: RegisterClass): void {
    const { random } = this;
    const usable = [...members.keys()].filter((start) => span(start, lanes).every((each) => bank.open.includes(each)));
    const kept = random.pick(usable);
    const share = random.pick([0, 0, 0.3, 0.6]);
    const chosen = [...members].filter(([start]) => start === kept || random.chance(share));
    if (chosen.length === members.size) return;
    const regClass = { name: `c${this.classes.length}`, bank, lanes, chunks, members: new Map(chosen) };
    this.classes.push(regClass);
  }

  private addTuples(bank: RegisterBank, lanes: number): void {
    const { random } = this;
    const stride = random.pick([1, 2, lanes, lanes]);
    const offset = random.chance(0.2) ? 1 : 0;
    const starts = span(bank.first, bank.size - lanes + 1).filter(
      (start) => (start - bank.first + offset) % stride === 0,
    );
    if (!starts.some((start) => span(start, lanes).every((each) => bank.open.includes(each)))) return;
    const isFirst = !this.classes.some((each) => each.bank === bank && each.lanes === lanes);
    const regClass = this.addClass(bank, lanes, CHUNKS, starts, `x${lanes}`);
    if (isFirst && random.chance(0.5)) this.addMoves(regClass, false);
    if (random.chance(0.3)) this.addSubclass(regClass);
  }

  private addClass(bank: RegisterBank, lanes: number, chunks: number, starts: number[], suffix: string): RegisterClass {
    const members = new Map(starts.map((start) => [start, `${this.names[start]}${suffix}`]));
    const regClass = { name: `c${this.classes.length}`, bank, lanes, chunks, members };
    this.classes.push(regClass);
    return regClass;
  }

  private addMoves(regClass: RegisterClass, areNeeded: boolean): void {
    const { random } = this;
    if (areNeeded || random.chance(0.7)) this.addMove("copy", regClass, regClass);
    if (areNeeded || random.chance(0.6))
      for (const role of ["spill", "reload"] as const) this.addMove(role, regClass, regClass);
    // Where names do not tell widths apart, a lone swap would pass for one of whole registers.
    const mayStandAlone = regClass.chunks === CHUNKS || !this.ambiguous.has(regClass.bank);
    const hasWholeSwap = this.moves.some(({ role, to }) => role === "swap" && to.bank === regClass.bank);
    if (isComplete(regClass) && (mayStandAlone || hasWholeSwap) && random.chance(0.4))
      this.addMove("swap", regClass, regClass);
  }

  /** In any order, since the order of a description must not matter. */
  private addMove(role: Move["role"], to: RegisterClass, from: RegisterClass): void {
    const { moves } = this;
    moves.splice(this.random.below(moves.length + 1), 0, {
      name: `${role.toUpperCase()}${moves.length}`,
      role,
      to,
      from,
    });
  }
}

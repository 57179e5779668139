import { Random } from "../random.js";
import {
  type FixedRegister,
  type Hardware,
  isComplete,
  type Operation,
  type RegisterClass,
  type Shape,
  span,
} from "./hardware.js";
import { dominatorsIn, type Exits, predecessorsIn, randomFlow } from "./random-flow.js";
import { randomMachine } from "./random-machine.js";
import type { Phi, Place, Run, Source, SourceBlock, SourceStatement } from "./source.js";

const STATEMENTS_PER_BLOCK = 4;
const MOST_FURTHER_INPUTS = 12;

/** A random machine, and a function for it of up to `size` statements. The same seed gives the same ones. */
export function randomSource(seed: number, size: number): Source {
  const random = new Random(seed);
  const statements = 1 + random.below(size);
  const flow = randomFlow(random, 1 + random.below(2 + Math.floor((2 * statements) / STATEMENTS_PER_BLOCK)));
  return new Author(random, randomMachine(random)).write(flow, Math.ceil(statements / flow.length));
}

/** Writes blocks in the order of dominance, and takes operands from the variables that every path has defined. */
class Author {
  private readonly variables: RegisterClass[] = [];
  private scope: number[] = [];
  private body: SourceStatement[] = [];
  private hasFlags = false;
  /** How often a result goes to a variable that has a value already. */
  private readonly reuse: number;

  constructor(
    private readonly random: Random,
    private readonly hardware: Hardware,
  ) {
    this.reuse = random.pick([0.1, 0.4, 0.8]);
  }

  write(flow: readonly Exits[], statementsPerBlock: number): Source {
    const { random, hardware, variables } = this;
    const predecessors = predecessorsIn(flow);
    const dominators = dominatorsIn(predecessors);
    const parameters = this.parameters();
    const defined: number[][] = flow.map(() => []);
    const scopeAtEnd = (block: number): number[] => [
      ...span(0, parameters.length),
      ...[...dominators[block]].flatMap((each) => defined[each]),
    ];
    const blocks: SourceBlock[] = new Array(flow.length);
    for (const block of span(0, flow.length).sort((a, b) => dominators[a].size - dominators[b].size)) {
      this.scope = scopeAtEnd(block);
      const known = this.scope.length;
      const phiCount = block > 0 && predecessors[block].length > 0 && random.chance(0.3) ? 1 + random.below(3) : 0;
      const phis = span(0, phiCount).map(
        (): Phi => ({ variable: this.fresh(random.pick(hardware.classes)).variable, inputs: new Map() }),
      );
      this.scope.push(...phis.map(({ variable }) => variable));
      this.body = [];
      this.hasFlags = false;
      for (let count = random.below(2 * statementsPerBlock + 1); count > 0; count--) this.statement();
      const exits = this.exits(flow[block]);
      blocks[block] = { phis, body: this.body, exits, next: flow[block].next };
      defined[block] = this.scope.slice(known);
    }
    blocks.forEach(({ phis }, block) => {
      for (const { variable, inputs } of phis) {
        for (const from of predecessors[block]) {
          this.scope = scopeAtEnd(from);
          // What is made now goes first, where it disturbs no flags.
          this.body = [];
          inputs.set(from, this.input(variables[variable], false));
          blocks[from].body.unshift(...this.body);
        }
      }
    });
    return { hardware, variables, parameters, blocks };
  }

  private parameters(): FixedRegister[] {
    const { random, hardware } = this;
    const starts = hardware.banks.flatMap(({ open }) => open.slice(0, 3).filter(() => random.chance(0.4)));
    return starts.map((start) => {
      const regClass = random.pick(hardware.classes.filter((each) => each.lanes === 1 && each.members.has(start)));
      this.fresh(regClass);
      return { regClass, start };
    });
  }

  private statement(): void {
    const { random, hardware } = this;
    const roll = random.below(20);
    if (roll < 3) this.copy();
    else if (roll < 4) this.rotate();
    else if (roll < 5 && hardware.zero !== undefined) {
      const regClass = hardware.classes.find((each) => each.members.has(hardware.zero as number)) as RegisterClass;
      this.add({ kind: "zero", to: this.output(regClass, false, []) });
    } else {
      const kinds: Operation["kind"][] = roll < 7 ? ["call"] : ["pure", "effect"];
      // Those that only make or show a value come first, and are added wherever they are needed anyway.
      this.add(this.run(this.choose(kinds, 2 * hardware.classes.length) ?? hardware.operations[0], 0));
    }
  }

  private copy(): void {
    const { random, hardware } = this;
    const across = hardware.moves.filter(({ to, from }) => to.bank !== from.bank);
    const move = across.length > 0 && random.chance(0.4) ? random.pick(across) : undefined;
    const regClass = move?.to ?? random.pick(hardware.classes);
    const from = this.input(move?.from ?? regClass, false);
    this.add({ kind: "copy", from, to: this.output(regClass, false, []) });
  }

  /** Exchanges two variables, which makes cycles of moves. */
  private rotate(): void {
    const regClass = this.random.pick(this.hardware.classes);
    const [first, second] = [0, 1].map(() => this.find(regClass, false, true));
    if (!first || !second) return;
    const spare = this.fresh(regClass);
    for (const [to, from] of [
      [spare, first],
      [first, second],
      [second, spare],
    ])
      this.add({ kind: "copy", to, from });
  }

  private exits({ branches, next }: Exits): Run[] {
    if (next === undefined) {
      for (const variable of this.scope) if (this.random.chance(0.7)) this.show(variable);
      return [this.run(this.choose(["return"], 0) as Operation, 0)];
    }
    const { operations, classes } = this.hardware;
    const plain = operations[2 * classes.length];
    const exits: Run[] = [];
    for (const destination of branches) {
      let operation = this.choose(["branch"], 0) ?? plain;
      // Nothing can stand between two branches, and only results make the builder give each a block.
      const isApart = exits.length === 0 || exits[0].defs.length + operation.defs.length > 0;
      if (exits.length > 0 && (operation.reads.length > 0 || (!isApart && operation.uses.length > 0)))
        operation = plain;
      const { body } = this;
      this.body = [];
      const known = [...this.scope];
      exits.push(this.run(operation, destination));
      body.unshift(...this.body);
      this.body = body;
      if (operation.flags !== "kept") this.hasFlags = operation.flags === "written";
      // A new result of the second branch is missing where the first one goes.
      if (exits.length === 1) this.admit(exits[0].defs);
      else this.scope = known;
    }
    return exits;
  }

  private choose(kinds: readonly Operation["kind"][], from: number): Operation | undefined {
    const choices = this.hardware.operations.filter(
      ({ kind, number, readsFlags }) => number >= from && kinds.includes(kind) && (this.hasFlags || !readsFlags),
    );
    return choices.length > 0 ? this.random.pick(choices) : undefined;
  }

  private run(operation: Operation, destination: number): Run {
    const uses = operation.uses.map((regClass) => this.input(regClass, true));
    const passed = [...operation.reads.map(({ regClass }) => regClass), ...(operation.stacked ?? [])];
    const reads = passed.map((regClass) => this.input(regClass, true));
    const rest = span(0, operation.rest ? this.random.below(MOST_FURTHER_INPUTS) : 0).map(() =>
      this.input(
        typeof operation.rest === "object"
          ? operation.rest
          : this.random.pick(this.hardware.classes.filter(isComplete)),
        true,
      ),
    );
    const taken: Place[] = [];
    const defs = operation.defs.map((regClass, at) => {
      const tied = uses[operation.ties.find(([def]) => def === at)?.[1] ?? -1];
      const isSame = tied && this.variables[tied.variable].chunks === regClass.chunks && this.random.chance(0.5);
      const place = isSame && !taken.some(({ variable }) => variable === tied.variable) ? tied : undefined;
      taken.push(place ?? this.output(regClass, true, taken));
      return taken[taken.length - 1];
    });
    const writes = operation.writes.map(({ regClass }) => this.output(regClass, true, []));
    return { kind: "run", operation, defs, uses, immediate: this.random.below(4), rest, reads, writes, destination };
  }

  private add(statement: SourceStatement): void {
    this.body.push(statement);
    if (statement.kind !== "run") this.admit([statement.to]);
    else {
      const { flags } = statement.operation;
      if (flags !== "kept") this.hasFlags = flags === "written";
      this.admit([...statement.defs, ...statement.writes]);
    }
  }

  private admit(places: readonly Place[]): void {
    for (const { variable } of places) if (!this.scope.includes(variable)) this.scope.push(variable);
  }

  private show(variable: number): void {
    const regClass = this.variables[variable];
    this.addPlain(2 * this.hardware.classes.indexOf(regClass) + 1, [], [{ variable, first: 0, lanes: regClass.lanes }]);
  }

  private addPlain(number: number, defs: Place[], uses: Place[]): void {
    const operation = this.hardware.operations[number];
    this.add({
      kind: "run",
      operation,
      defs,
      uses,
      immediate: this.random.below(1000),
      rest: [],
      reads: [],
      writes: [],
      destination: 0,
    });
  }

  private fresh(regClass: RegisterClass): Place {
    return { variable: this.variables.push(regClass) - 1, first: 0, lanes: regClass.lanes };
  }

  /** A place with a value that is at least as wide as the class. With `isOperand`, the class must have its registers. */
  private input(regClass: RegisterClass, isOperand: boolean): Place {
    const found = this.random.chance(0.9) ? this.find(regClass, isOperand, false) : undefined;
    if (found) return found;
    const made = this.fresh(regClass);
    this.addPlain(2 * this.hardware.classes.indexOf(regClass), [made], []);
    return made;
  }

  private output(regClass: RegisterClass, isOperand: boolean, taken: readonly Place[]): Place {
    const { random, hardware } = this;
    const found = random.chance(this.reuse) ? this.find(regClass, isOperand, true) : undefined;
    if (found && !taken.some(({ variable }) => variable === found.variable)) return found;
    const smaller = hardware.classes.filter((each) => isShaped(each, regClass, true) && isWithin(each, 0, regClass));
    return this.fresh(random.chance(0.8) ? regClass : random.pick(smaller));
  }

  private find(regClass: RegisterClass, isOperand: boolean, isWritten: boolean): Place | undefined {
    const places: Place[] = [];
    const { lanes } = regClass;
    for (const variable of this.scope) {
      const own = this.variables[variable];
      for (let first = 0; first + lanes <= own.lanes && isShaped({ ...own, lanes }, regClass, isWritten); first++) {
        const needsClass = isOperand || (own.lanes > lanes && lanes > 1);
        if (!needsClass || isComplete(regClass) || isWithin(own, first, regClass))
          places.push({ variable, first, lanes });
      }
    }
    return places.length > 0 ? this.random.pick(places) : undefined;
  }
}

function isShaped(own: Shape, wanted: Shape, isExact: boolean): boolean {
  const isWideEnough = isExact ? own.chunks === wanted.chunks : own.chunks >= wanted.chunks;
  return own.bank === wanted.bank && own.lanes === wanted.lanes && isWideEnough;
}

function isWithin({ members }: RegisterClass, offset: number, outer: RegisterClass): boolean {
  for (const start of members.keys()) if (!outer.members.has(start + offset)) return false;
  return true;
}

import {
  type Block,
  type Instruction,
  isRegister,
  Op,
  type Operand,
  OperandFlag,
  type PhysicalOperand,
  type RegisterOperand,
  type Target,
} from "@ssara/mir-ir";
import { type ErrorList, quote } from "../check-error.js";
import { scratch } from "../store/arena.js";
import { itemAt, type List, ListBuilder, lengthOf, listOf, toArray } from "../store/lists.js";
import type { Differences } from "./differences.js";
import { NOWHERE } from "./locations.js";
import { Passing } from "./passing.js";
import type { Both, Side } from "./side.js";
import { isExplicit, NO_STEP, type Step, steps, Trait, UNMATCHED } from "./step.js";
import { isSame } from "./vocabulary.js";

const ORDERED_ACCESS = /\b(volatile|monotonic|acquire|release|acq_rel|seq_cst)\b/;
/** After a difference, how many effects of each function are searched for the next pair. */
const LOOKAHEAD = 32;
/** The traits in which a pair must agree for both functions to have the same segments. */
const SHAPES_SEGMENTS = Trait.ChangesMask | Trait.Unwinds;

/** Missing steps that end a segment, by the effect that they would precede. They keep the segments alike. */
type StandIns = Map<Step, Step[]>;

function gatherEffects(code: List, effects: ListBuilder): void {
  effects.length = 0;
  for (let at = 0; at < lengthOf(code); at++)
    if (steps.has(itemAt(code, at), Trait.Effect)) effects.push(itemAt(code, at));
}

function effectAt({ items, length }: ListBuilder, at: number): Step {
  return at < length ? items[at] : NO_STEP;
}

/** Pairs the effects of the two functions, block by block and in order, as far as the target demands one. */
export class EffectMatcher {
  /** The effects of the original block and of the allocated one. */
  private readonly models = new ListBuilder();
  private readonly candidates = new ListBuilder();
  private readonly passing: Passing | undefined;
  /** By location of the original, 1 if anything reads it. Made when first needed. */
  private isRead: Int32Array | undefined = undefined;

  constructor(
    private readonly sides: Both<Side>,
    private readonly target: Target,
    private readonly errors: ErrorList,
    private readonly differences: Differences,
  ) {
    this.passing = target.effectOrder && new Passing(target.effectOrder, sides.after.machine);
  }

  /**
   * Leaves both blocks with the same effects, each pair with its reads and writes in one order. Any other effect
   * becomes a computation: a harmless one that was removed equals nothing, and one that is reported equals anything.
   * Returns whether there is none of the last kind.
   */
  match(before: Block, after: Block): boolean {
    const { models, candidates } = this;
    const code = this.sides.after.blocks[after.index];
    gatherEffects(this.sides.before.blocks[before.index].steps, models);
    gatherEffects(code.steps, candidates);
    if (candidates.length > 1) this.passing?.enter(this.sides.before.blocks[before.index].steps, code.steps);
    let standIns: StandIns | undefined;
    for (let at = 0, own = 0; at < models.length || own < candidates.length; ) {
      const model = effectAt(models, at);
      if (model && own < candidates.length) this.undoPassing(model, own);
      const candidate = effectAt(candidates, own);
      const isUnfounded = model && candidate && this.passing?.isUnfounded(candidate, model);
      const form = model && candidate && !isUnfounded ? this.formLike(candidate, model) : undefined;
      const isShort = models.length - at > candidates.length - own;
      if (isShort && this.isHarmless(model) && (!form || this.isUnused(model))) {
        this.differences.noteRemoved(model, effectAt(models, ++at));
        steps.becomeComputation(model, 0);
      } else if (form && (steps.has(model, Trait.Implied) || this.bindLike(candidate, form, model))) {
        // If only one of them writes the mask, a constraint says so.
        steps.unmark(candidate, SHAPES_SEGMENTS);
        steps.mark(candidate, steps.traits[model] & SHAPES_SEGMENTS);
        steps.partner[candidate] = model;
        steps.partner[model] = candidate;
        this.passing?.notePair(model, candidate);
        at++;
        own++;
      } else {
        const [missing, added] = form || isUnfounded ? [1, 1] : this.gapAt(at, own);
        const gap = {
          before: [...models.items.subarray(at, at + missing)],
          after: [...candidates.items.subarray(own, own + added)],
        };
        at += missing;
        own += added;
        const next = { before: effectAt(models, at), after: effectAt(candidates, own) };
        if (!form) this.differences.noteGap(gap, next, after);
        standIns ??= new Map();
        excuse(gap, next.after, standIns);
      }
    }
    if (standIns) code.steps = withStandIns(code.steps, standIns);
    return !standIns;
  }

  /** Brings the model's partner to the position, if it has only fallen behind effects that may pass it. */
  private undoPassing(model: Step, position: number): void {
    const { passing, candidates } = this;
    if (!passing || steps.signature[candidates.items[position]] === steps.signature[model]) return;
    const end = passing.endOfReach(model, candidates, position);
    for (let at = position; at < end; at++) {
      const step = candidates.items[at];
      const isLike = steps.signature[step] === steps.signature[model];
      if (!isLike && (!passing.mayBeVariant(step, model) || !this.formLike(step, model))) continue;
      if (at > position) passing.bringForward(candidates, at, position);
      return;
    }
  }

  /** The way to write a step's instruction that has the model's signature, if there is one. */
  private formLike(step: Step, model: Step): Instruction | undefined {
    const signature = steps.signature[model];
    if (steps.signature[step] === signature) return steps.instrOf(step);
    return this.sides.after.decoder.binder.variantsOf(step, signature)[0];
  }

  /** How many effects to pass over in each list to reach a pair again, with the fewest left over in all. */
  private gapAt(at: number, own: number): [missing: number, added: number] {
    const { models, candidates } = this;
    const [left, ownLeft] = [models.length - at, candidates.length - own];
    const surplus = left - ownLeft;
    const leap = Math.min(LOOKAHEAD, Math.abs(surplus) || left);
    let best: [number, number] = [surplus >= 0 ? leap : 0, surplus <= 0 ? leap : 0];
    let least = Number.POSITIVE_INFINITY;
    for (let missing = 0; missing <= Math.min(left, LOOKAHEAD); missing++) {
      for (let added = 0; added <= Math.min(ownLeft, LOOKAHEAD); added++) {
        const later = Math.abs(left - missing - (ownLeft - added));
        // Of two ways that leave as many over, the one that is done with them here shifts nothing that follows.
        const cost = missing + added + later + Number(later > 0) / 2;
        if (cost >= least) continue;
        const [model, candidate] = [effectAt(models, at + missing), effectAt(candidates, own + added)];
        if (model && candidate ? this.formLike(candidate, model) : !model && !candidate) {
          best = [missing, added];
          least = cost;
        }
      }
    }
    return best;
  }

  private isHarmless(step: Step): boolean {
    const { opcode, opcodeId, memory } = steps.instrOf(step);
    const info = this.target.opcode(opcode);
    if (!info || info.mayStore || info.hasSideEffects || info.isCall || info.isTerminator) return false;
    if (steps.has(step, Trait.ChangesMask) || lengthOf(steps.writes[step]) === 0) return false;
    return opcodeId !== Op.InlineAsm && opcodeId !== Op.InlineAsmBranch && !ORDERED_ACCESS.test(memory);
  }

  private isUnused(step: Step): boolean {
    const { before } = this.sides;
    this.isRead ??= findReads(before);
    const { isRead } = this;
    const hasReader = (output: RegisterOperand): boolean =>
      toArray(before.locations.of(output, steps.instrOf(step))).some((location) => isRead[location]);
    return steps.outputsOf(step).every((output) => output.has(OperandFlag.Dead) || !hasReader(output));
  }

  private bindLike(step: Step, form: Instruction, model: Step): boolean {
    const { before, after } = this.sides;
    const instr = steps.instrOf(step);
    if (form === instr && isBoundAlike(step, model)) return true;
    const original = steps.instrOf(model);
    const operands = steps.operandsOf(model);
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      const own = this.counterpartOf(operand, original, form);
      const isAlike =
        own?.isDef === operand.isDef &&
        after.locations.widthOf(own, instr) === before.locations.widthOf(operand, original);
      if (!own || !isAlike) {
        const name = operand.kind === "physical" ? `$${operand.name}` : `%${operand.register.name}`;
        const details = { expected: quote(original) };
        this.errors.add("structure", instr, `nothing stands for the original's implicit operand ${name}`, details);
        return false;
      }
      operands[at] = own;
    }
    after.decoder.binder.bind(step, operands, undefined);
    steps.signature[step] = steps.signature[model];
    return true;
  }

  private counterpartOf(operand: RegisterOperand, model: Instruction, instr: Instruction): RegisterOperand | undefined {
    if (operand.kind === "physical" && !isExplicit(operand)) return this.mentions(instr, operand) ? operand : undefined;
    const own = instr.operands[model.operands.indexOf(operand)];
    return own && isRegister(own) ? own : undefined;
  }

  /** An implicit physical register is fixed by the machine or a calling convention. A larger one may stand for it. */
  private mentions({ operands }: Instruction, wanted: PhysicalOperand): boolean {
    for (let at = 0; at < operands.length; at++) if (isSame(operands[at], wanted)) return true;
    return this.covers(operands, wanted);
  }

  private covers(operands: readonly Operand[], { name, isDef }: PhysicalOperand): boolean {
    return operands.some((operand) => {
      if (operand.kind !== "physical" || operand.isDef !== isDef) return false;
      const units = this.target.registerUnits(operand.name) ?? [];
      return this.target.registerUnits(name)?.every((unit) => units.includes(unit));
    });
  }
}

/** Whether two steps with one signature have the same implicit operands too, as most do. */
function isBoundAlike(step: Step, model: Step): boolean {
  const { firstOperand, endOperand } = steps;
  const count = endOperand[step] - firstOperand[step];
  if (count !== endOperand[model] - firstOperand[model]) return false;
  for (let at = 0; at < count; at++) {
    const own = steps.operandAt(firstOperand[step] + at);
    const original = steps.operandAt(firstOperand[model] + at);
    if (!((own.flags | original.flags) & OperandFlag.Implicit)) continue;
    if ((own.flags ^ original.flags) & (OperandFlag.Implicit | OperandFlag.Undef)) return false;
    if (own.kind !== "physical" || !isSame(original, own)) return false;
  }
  return true;
}

function findReads(side: Side): Int32Array {
  const isRead = scratch(side.locations.count);
  const note = (location: number): void => {
    if (location !== NOWHERE) isRead[location] = 1;
  };
  side.forEachStep((step) => toArray(steps.reads[step]).forEach(note));
  for (const { phis } of side.blocks) for (const { sources } of phis.values()) sources.forEach(note);
  return isRead;
}

/** Turns effects without partners into computations that equal anything. */
function excuse(gap: Both<Step[]>, next: Step, standIns: StandIns): void {
  const waiting = gap.before
    .filter((step) => steps.has(step, SHAPES_SEGMENTS))
    .map((step) => steps.add(Trait.Move | (steps.traits[step] & SHAPES_SEGMENTS), steps.instrOf(step), UNMATCHED));
  if (waiting.length > 0 && !standIns.get(next)?.push(...waiting)) standIns.set(next, waiting);
  for (const step of gap.after) steps.unmark(step, SHAPES_SEGMENTS);
  for (const step of [...gap.before, ...gap.after]) steps.becomeComputation(step, UNMATCHED);
}

function withStandIns(code: List, standIns: StandIns): List {
  const merged = toArray(code).flatMap((step) => (standIns.get(step) ?? []).concat(step));
  return listOf(merged.concat(standIns.get(NO_STEP) ?? []));
}

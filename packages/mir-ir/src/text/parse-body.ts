import { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { isDebugOpcode } from "../ir/opcode.js";
import type { VirtualRegister } from "../ir/register.js";
import type { FieldValue } from "./fields.js";
import { readLabel } from "./labels.js";
import { type Allowance, MIR_LIMITS, overLimit } from "./limits.js";
import { InstructionParser, type Symbols } from "./parse-instruction.js";
import { Char, isDigit, isWordChar, type Scanner } from "./scanner.js";

/** Numbers below this index an array. Beyond it, an array would be mostly holes. */
const DENSE_NUMBERS = 1 << 22;
/** The weights of a block's successors add up to this. */
const CERTAIN = 2 ** 31;

/** These only spare the columns from growing. */
const USUAL_LINE_LENGTH = 80;
const USUAL_OPERANDS = 6;

/** Reads the blocks between the scanner's position and `end` into `fn`. */
export function parseBody(fn: MachineFunction, scanner: Scanner, end: number, allowance: Allowance): void {
  new BodyParser(fn, scanner, end, allowance).parse();
}

class BodyParser implements Symbols {
  private readonly numbered: (VirtualRegister | undefined)[];
  private readonly named = new Map<string | number, VirtualRegister>();
  /** The offset and the line of each register's first mention. */
  private readonly mentions: number[] = [];
  private hasDebugInstrs = false;
  private readonly blocks = new Map<number, Block>();
  /** Each block that was named before its label, with the offset and line of that. */
  private readonly awaited: [Block, number, number][] = [];
  private readonly instructions: InstructionParser;
  /** By block index, whether it has a `successors:` line. */
  private readonly listsSuccessors: boolean[] = [];
  private normalized: Block | undefined = undefined;
  private stackNames: Map<number, FieldValue | undefined> | undefined = undefined;

  constructor(
    private readonly fn: MachineFunction,
    private readonly scanner: Scanner,
    private readonly end: number,
    private readonly allowance: Allowance,
  ) {
    this.instructions = new InstructionParser(scanner, fn.code, this, allowance);
    fn.nextRegisterNumber = firstUnlistedNumber(fn.fields.text("registers") ?? "");
    const expected = Math.min(
      DENSE_NUMBERS,
      Math.max(fn.nextRegisterNumber, (end - scanner.at) >> 5),
      end - scanner.at,
    );
    const expectedInstrs = Math.min(allowance.instructions, Math.max(0, end - scanner.at) / USUAL_LINE_LENGTH) | 0;
    fn.code.reserve(expectedInstrs, USUAL_OPERANDS * expectedInstrs);
    this.numbered = new Array(Math.max(0, expected)).fill(undefined);
  }

  register(name: string | number): VirtualRegister {
    const known = this.knownRegister(name);
    if (known) return known;
    const register = this.fn.addRegister(`${name}`, 0);
    if (typeof name === "number" && name < this.numbered.length) this.numbered[name] = register;
    else this.named.set(name, register);
    this.mentions.push(this.scanner.at - register.name.length - 1, this.scanner.line);
    if (typeof name === "number" && name >= this.fn.nextRegisterNumber) this.fn.nextRegisterNumber = name + 1;
    return register;
  }

  private knownRegister(name: string | number): VirtualRegister | undefined {
    return typeof name === "number" && name < this.numbered.length ? this.numbered[name] : this.named.get(name);
  }

  block(number: number, start: number): Block {
    let block = this.blocks.get(number);
    if (!block) {
      if (--this.allowance.blocks < 0) this.scanner.fail(overLimit("blocks"), start);
      block = new Block(this.fn, number);
      this.blocks.set(number, block);
      this.awaited.push([block, start, this.scanner.line]);
    }
    return block;
  }

  stackName(id: number): string | undefined {
    this.stackNames ??= new Map(this.fn.fields.list("stack").map((entry) => [Number(entry.id), entry.name]));
    const name = this.stackNames.get(id);
    return typeof name === "string" ? name : undefined;
  }

  private isPlaced(block: Block): boolean {
    return this.fn.blocks[block.index] === block;
  }

  parse(): void {
    const scanner: Scanner = this.scanner;
    let block: Block | undefined;
    let inBundle = false;
    while (scanner.at < this.end) {
      const code = scanner.skipBlanks();
      if (code === Char.Newline) {
        scanner.at++;
        scanner.line++;
      } else if (code === Char.Hash) scanner.at = scanner.text.indexOf("\n", scanner.at);
      else if (code === Char.LowerB && scanner.text.startsWith("bb.", scanner.at)) {
        if (inBundle) scanner.fail("expected '}'");
        block = this.label();
      } else if (!block) scanner.fail("expected a block label, such as 'bb.0:'");
      else if (code === Char.CloseBrace) {
        if (!inBundle) scanner.fail("unexpected '}'");
        inBundle = false;
        scanner.at++;
      } else if (code === Char.LowerS && this.keyword("successors")) this.successors(block);
      else if (code === Char.LowerL && this.keyword("liveins")) this.liveIns(block);
      else {
        const id = this.instructions.parse();
        const columns = this.fn.code;
        columns.link(id, block);
        columns.bundled[id] = Number(inBundle);
        this.hasDebugInstrs ||= isDebugOpcode(columns.opcodes[id]);
        if (scanner.accept(Char.OpenBrace)) {
          if (inBundle) scanner.fail("bundles cannot be nested", scanner.at - 1);
          inBundle = true;
        }
      }
    }
    if (inBundle) scanner.fail("expected '}'", this.end - 1, scanner.line - 1);
    for (const [each, at, line] of this.awaited) {
      if (!this.isPlaced(each)) scanner.fail(`there is no bb.${each.number}`, at, line);
    }
    this.resolveClasses();
    if (this.hasDebugInstrs) this.fn.orderRegistersByCode();
    for (const each of this.fn.blocks) if (!this.listsSuccessors[each.index]) this.implySuccessors(each);
  }

  private keyword(word: string): boolean {
    const { scanner } = this;
    if (!scanner.text.startsWith(word, scanner.at)) return false;
    scanner.at += word.length;
    scanner.expect(":");
    return true;
  }

  private label(): Block {
    const { scanner } = this;
    const start = scanner.at;
    scanner.at += "bb.".length;
    const block = this.block(scanner.index(), start);
    if (this.isPlaced(block)) scanner.fail(`bb.${block.number} is defined twice`, start);
    block.label = readLabel(scanner);
    this.listsSuccessors.push(false);
    this.fn.addBlock(block);
    return block;
  }

  private list(item: () => void): void {
    const { scanner } = this;
    if (scanner.skipBlanks() === Char.Newline) return;
    do {
      scanner.skipBlanks();
      item();
    } while (scanner.accept(Char.Comma));
    if (scanner.peek() !== Char.Newline) scanner.fail("expected ',' or the end of the line");
  }

  private successors(block: Block): void {
    const { scanner } = this;
    // Later lines could only scale the weights again, and doing so for each would take quadratic time.
    if (this.listsSuccessors[block.index] && this.normalized !== block) {
      normalizeWeights(block);
      this.normalized = block;
    }
    this.listsSuccessors[block.index] = true;
    this.list(() => {
      if (--this.allowance.operands < 0) scanner.fail(overLimit("operands"));
      const successor = this.instructions.blockReference();
      let weight: number | undefined;
      if (scanner.accept(Char.OpenParen)) {
        scanner.skipBlanks();
        const start = scanner.at;
        weight = Number(scanner.word() || Number.NaN);
        if (!(Number.isInteger(weight) && weight >= 0 && weight < 2 ** 32))
          scanner.fail("expected a branch weight", start);
        scanner.expect(")");
      }
      block.addSuccessor(successor, weight);
    });
  }

  private liveIns(block: Block): void {
    const { scanner } = this;
    this.list(() => {
      if (--this.allowance.operands < 0) scanner.fail(overLimit("operands"));
      scanner.expect("$");
      const name = scanner.name() || scanner.fail("expected a register name");
      if (!scanner.accept(Char.Colon)) block.liveIns.push({ name });
      else {
        scanner.skipBlanks();
        block.liveIns.push({ name, laneMask: scanner.word() || scanner.fail("expected a lane mask") });
      }
    });
  }

  /** llc states classes in the body too, so the long `registers:` list is parsed only if one is missing there. */
  private resolveClasses(): void {
    const { fn } = this;
    if (fn.registers.some((register) => !register.className)) {
      for (const { id, class: className } of fn.fields.list("registers")) {
        const register = this.knownRegister(Number(id));
        if (register && typeof className === "string" && /^[\w-]+$/.test(className)) register.className ||= className;
      }
    }
    for (const register of fn.registers) {
      if (register.type) register.className ||= "_";
      if (!register.className) {
        const [at, line] = this.mentions.slice(2 * register.id, 2 * register.id + 2);
        this.scanner.fail(`%${register.name} has no register class`, at, line);
      }
      register.parsedClassName = register.className;
    }
  }

  private implySuccessors(block: Block): void {
    const named = new Set<Block>();
    for (let instr = block.firstNonPhi(); instr; instr = instr.next) {
      for (const operand of instr.operands) if (operand.kind === "block") named.add(operand.block);
    }
    for (const successor of named) block.addSuccessor(successor);
    block.mayFallThrough = block.index + 1 < this.fn.blocks.length;
  }
}

/** Above every `id` in the text of `registers:`, which is too long to parse as YAML for this alone. */
function firstUnlistedNumber(text: string): number {
  let unlisted = 0;
  for (let at = text.indexOf("id"); at >= 0; at = text.indexOf("id", at)) {
    at += "id".length;
    while (at < text.length && !isWordChar(text.charCodeAt(at))) at++;
    let id = 0;
    for (let code = text.charCodeAt(at); isDigit(code); code = text.charCodeAt(++at)) id = 10 * id + code - Char.Zero;
    if (id >= unlisted && id <= MIR_LIMITS.number) unlisted = id + 1;
  }
  return unlisted;
}

/** llc does this after each `successors:` line, so the first of two such lines takes all the weight. */
function normalizeWeights(block: Block): void {
  const { weights } = block;
  const total = weights.reduce<number>((sum, weight) => sum + (weight ?? 0), 0);
  for (const [at, weight = 0] of weights.entries())
    weights[at] = Math.round(CERTAIN * (total ? weight / total : 1 / weights.length));
}

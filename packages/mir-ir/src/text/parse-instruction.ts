import type { Block } from "../ir/block.js";
import { Instruction } from "../ir/instruction.js";
import { type Operand, OperandFlag, PhysicalOperand, type RegisterOperand, VirtualOperand } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import { Char, isDigit, isWordChar, type Scanner } from "./scanner.js";

/** Resolves the names in a body. Each is called with the cursor just past the name. */
export interface Symbols {
  register(name: string | number): VirtualRegister;
  block(number: number): Block;
}

const REGISTER_FLAGS = new Map<string, number>([
  ["implicit", OperandFlag.Implicit],
  ["implicit-def", OperandFlag.Implicit | OperandFlag.Def],
  ["def", OperandFlag.Def],
  ["dead", OperandFlag.Dead],
  ["killed", OperandFlag.Kill],
  ["undef", OperandFlag.Undef],
  ["internal", OperandFlag.Internal],
  ["early-clobber", OperandFlag.EarlyClobber],
  ["debug-use", OperandFlag.Debug],
  ["renamable", OperandFlag.Renamable],
]);

const INSTRUCTION_FLAGS = new Set(
  `frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw exact nneg disjoint nofpexcept nomerge
  unpredictable noconvergent nusw samesign inbounds`.split(/\s+/),
);

const ANNOTATIONS = new Set(
  `pre-instr-symbol post-instr-symbol heap-alloc-marker pcsections mmra cfi-type deactivation-symbol debug-instr-number
  debug-location`.split(/\s+/),
);

/** After `%`, these words and a dot start something other than a register. */
const NOT_REGISTERS = new Set(["fixed-stack", "subreg", "const", "jump-table", "ir", "ir-block"]);

const endsOperands = (code: number, next: number): boolean =>
  code === Char.OpenBrace || code === Char.CloseBrace || (code === Char.Colon && next === Char.Colon);
const endsOperand = (code: number, next: number): boolean =>
  code === Char.Comma || endsOperands(code, next) || (code === Char.Slash && next === Char.Star);
const endsLine = (code: number): boolean =>
  code === Char.Newline || code === Char.OpenBrace || code === Char.CloseBrace;
const endsType = (code: number): boolean => code === Char.CloseParen;

/** Reads one instruction at a time. */
export class InstructionParser {
  /** Equal names become one string, which makes the many later comparisons and lookups quick. */
  private readonly names = new Map<string, string>();
  private readonly immediates = new Map<number, Operand>();

  constructor(
    private readonly scanner: Scanner,
    private readonly symbols: Symbols,
  ) {}

  parse(): Instruction {
    const { scanner } = this;
    const operands: Operand[] = [];
    for (let def = this.register(OperandFlag.Def); def; ) {
      operands.push(def);
      if (scanner.accept(Char.Equals)) break;
      if (!scanner.accept(Char.Comma)) scanner.fail("expected '='");
      def = this.register(OperandFlag.Def) ?? scanner.fail("expected a register");
    }
    let flags = "";
    let opcode = "";
    for (;;) {
      const first = scanner.skipBlanks();
      opcode = scanner.word();
      if (!opcode || isDigit(first) || first === Char.Minus)
        scanner.fail("expected an opcode", scanner.at - opcode.length);
      if (first < 97 || !INSTRUCTION_FLAGS.has(opcode)) break;
      flags = flags ? `${flags} ${opcode}` : opcode;
    }
    const instr = new Instruction(this.intern(opcode), operands);
    instr.flags = flags;
    instr.line = scanner.line;
    this.operands(instr);
    if (scanner.peek() === Char.Colon) {
      scanner.at++;
      scanner.expect(":");
      scanner.skipBlanks();
      instr.memory = scanner.balanced(endsLine) || scanner.fail("expected a memory operand");
    }
    return instr;
  }

  private operands(instr: Instruction): void {
    const { scanner } = this;
    for (let code = scanner.skipBlanks(); !endsLine(code) && code !== Char.Colon; code = scanner.skipBlanks()) {
      const operand = this.register(0) ?? this.reference() ?? this.immediate();
      if (operand) instr.operands.push(operand);
      else this.textOperand(instr);
      code = scanner.skipBlanks();
      if (code === Char.Comma) scanner.at++;
      else if (!endsLine(code) && code !== Char.Colon) scanner.fail("expected ',' before the next operand");
    }
  }

  private textOperand(instr: Instruction): void {
    const { scanner } = this;
    const start = scanner.at;
    const keyword = scanner.word();
    scanner.at = start;
    // A CFI directive has commas and DWARF registers of its own.
    const text = scanner.balanced(instr.opcode === "CFI_INSTRUCTION" ? endsOperands : endsOperand);
    if (!text) scanner.fail("expected an operand");
    if (!ANNOTATIONS.has(keyword)) instr.operands.push({ kind: "text", text });
    // llc prints `mmra` but cannot read it, and a fence without it is only stricter.
    else if (keyword !== "mmra") instr.annotations = instr.annotations ? `${instr.annotations}, ${text}` : text;
  }

  /** A register with its flags. Leaves the cursor where it was if there is none. */
  private register(initialFlags: number): Operand | undefined {
    const { scanner } = this;
    let code = scanner.skipBlanks();
    const start = scanner.at;
    let flags = initialFlags;
    while (code >= 97) {
      const flag = REGISTER_FLAGS.get(scanner.word());
      if (flag === undefined) break;
      flags |= flag;
      code = scanner.skipBlanks();
      if (code !== Char.Percent && code !== Char.Dollar && code !== Char.Underscore && code < 97) {
        scanner.fail("expected a register after its flags");
      }
    }
    let operand: RegisterOperand | undefined;
    if (code === Char.Percent) operand = this.virtual(flags);
    else if (code === Char.Dollar) {
      scanner.at++;
      const name = scanner.word() || scanner.fail("expected a register name");
      if (name !== "noreg" || initialFlags) operand = new PhysicalOperand(this.intern(name), flags);
    }
    if (operand) this.suffix(operand);
    else scanner.at = start;
    return operand;
  }

  private virtual(flags: number): VirtualOperand | undefined {
    const { scanner } = this;
    scanner.at++;
    const name = isDigit(scanner.peek()) ? scanner.number() : scanner.word();
    if (typeof name === "string") {
      if (!name) scanner.fail("expected a register name");
      if (scanner.peek() === Char.Dot && (name === "bb" || name === "stack" || NOT_REGISTERS.has(name)))
        return undefined;
    }
    const operand = new VirtualOperand(this.symbols.register(name), flags);
    if (scanner.accept(Char.Dot)) {
      scanner.skipBlanks();
      operand.subreg = this.intern(scanner.word() || scanner.fail("expected a subregister index"));
    }
    if (scanner.skipBlanks() === Char.Colon && scanner.text.charCodeAt(scanner.at + 1) !== Char.Colon) {
      scanner.at++;
      scanner.skipBlanks();
      const className = scanner.word() || scanner.fail("expected a register class");
      const { register } = operand;
      if (!register.className) register.className = this.intern(className);
      else if (register.className !== className) {
        scanner.fail(`%${name} already has the class ${register.className}`, scanner.at - className.length);
      }
    }
    return operand;
  }

  /** A type or a tie in parentheses. */
  private suffix(operand: RegisterOperand): void {
    const { scanner } = this;
    while (scanner.accept(Char.OpenParen)) {
      scanner.skipBlanks();
      if (scanner.text.startsWith("tied-def", scanner.at)) {
        scanner.at += "tied-def".length;
        scanner.skipBlanks();
        operand.tiedTo = scanner.number();
      } else if (operand.kind === "virtual") operand.register.type = scanner.balanced(endsType);
      else scanner.fail("a physical register has no type");
      scanner.expect(")");
    }
  }

  private reference(): Operand | undefined {
    const { scanner } = this;
    if (scanner.peek() !== Char.Percent) return undefined;
    if (scanner.text.startsWith("%bb.", scanner.at)) return { kind: "block", block: this.blockReference() };
    if (!scanner.text.startsWith("%stack.", scanner.at)) return undefined;
    scanner.at += "%stack.".length;
    const id = scanner.number();
    this.skipName();
    return { kind: "stack", id };
  }

  blockReference(): Block {
    const { scanner } = this;
    if (!scanner.text.startsWith("%bb.", scanner.at)) scanner.fail("expected a block");
    scanner.at += "%bb.".length;
    const block = this.symbols.block(scanner.number());
    this.skipName();
    return block;
  }

  /** The IR name after a block's or a frame object's number is optional, and llc restores it. */
  private skipName(): void {
    const { scanner } = this;
    while (scanner.peek() === Char.Dot || scanner.peek() === Char.Dollar) {
      scanner.at++;
      scanner.word();
    }
  }

  private immediate(): Operand | undefined {
    const { scanner } = this;
    const start = scanner.at;
    const sign = scanner.peek() === Char.Minus ? -1 : 1;
    if (sign < 0) scanner.at++;
    const value = isDigit(scanner.peek()) ? sign * scanner.number() : Number.NaN;
    if (!Number.isSafeInteger(value) || isWordChar(scanner.peek()) || scanner.peek() === Char.Dot) {
      scanner.at = start;
      return undefined;
    }
    let operand = this.immediates.get(value);
    if (!operand) {
      operand = { kind: "immediate", value };
      this.immediates.set(value, operand);
    }
    return operand;
  }

  private intern(name: string): string {
    const known = this.names.get(name);
    if (known !== undefined) return known;
    // A slice would keep the whole file alive, and compare slowly: a property key is a flat string of its own.
    const [flat] = Object.keys({ [name]: 0 });
    this.names.set(flat, flat);
    return flat;
  }
}

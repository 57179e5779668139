/*
 * Random AMDGPU programs, in the form that llc prints before register allocation. A seed gives a plan, which is a
 * tree of statements, and a plan gives MIR. Statements take their operands from the values that are defined on every
 * path to them, and make one if none fits, so every plan is valid and a failing one shrinks by losing statements.
 */
import type { TargetOptions } from "@ssara/mir-ir";
import { type GeneratorOptions, generatePlan, largePlan, type Plan } from "./plan.js";
import { hash } from "./random.js";
import { writeStatement } from "./statements.js";
import { Writer } from "./writer.js";

/** A generated program. */
export interface Program {
  /** A MIR file with one function. */
  readonly text: string;
  /** Its machine and budgets. */
  readonly options: TargetOptions;
}

/** No budget is below this: masks, addresses and 16-bit operands need a few registers that are not counted. */
const FEWEST_REGISTERS = 4;
/**
 * The scalar file: the scratch descriptor comes before `first`, and the return address and the stack and frame
 * pointers lie around s32. A limit also counts `special` registers such as VCC.
 */
const SGPRS = { first: 4, stackPointer: 32, afterStackPointer: 36, special: 6 };
/** Whole-wave registers come after the fixed ones, and across a call in the first run that it preserves. These are where each ends. */
const VGPRS = { fixed: 6, preserved: 48 };
/** A function that others call keeps up to this many of their SGPRs in lanes of VGPRs. */
const CALLEE_SAVED_SGPRS = 48;
/** llc sets aside at most this many VGPRs for the lanes of spilled SGPRs. */
const MOST_LANE_VGPRS = 10;
/** Measured on large plans, at their branchiness. */
const LONG = { branchiness: 0.01, instructionsPerStatement: 2.01 };
const BRANCHY = { branchiness: 0.4, blocksPerStatement: 0.8 };

/** A random valid program. The same seed gives the same one. */
export function generateProgram(seed: number, options: GeneratorOptions = {}): Program {
  return renderPlan(generatePlan(seed, options));
}

/** A kernel of about the given size, whose pressure does not grow with it and is above its budget. */
export function largeProgram(size: { instructions: number } | { blocks: number }, seed = 1): Program {
  return renderPlan(
    "blocks" in size
      ? largePlan(size.blocks / BRANCHY.blocksPerStatement, BRANCHY.branchiness, seed)
      : largePlan(size.instructions / LONG.instructionsPerStatement, LONG.branchiness, seed),
  );
}

/** The program that a plan describes. */
export function renderPlan(plan: Plan): Program {
  const w = new Writer(plan);
  w.listing.current.liveIns = "$vgpr0, $sgpr4_sgpr5";
  w.emit`${w.fresh("sgpr", 2, { isMutable: false })} = COPY $sgpr4_sgpr5`;
  w.emit`${w.fresh("vgpr", 1, { isMutable: false })} = COPY $vgpr0`;
  for (const statement of plan.body) {
    writeStatement(w, statement);
    while (w.scope.length > plan.window) w.retire(w.scope[hash(statement.seed, w.scope.length) % w.scope.length]);
  }
  const result = plan.isKernel ? undefined : w.input("vgpr", 1);
  for (const entry of w.scope) w.retire(entry);
  if (result) {
    w.emit`$vgpr0 = COPY ${result}`;
    w.emit`SI_RETURN implicit $vgpr0`;
  } else w.emit`S_ENDPGM 0`;
  const body = w.listing.print(({ number }) => plan.scatters && hash(number, 0) % 4 === 0);
  return { text: `${header(w)}${body}...\n`, options: { cpu: plan.cpu, limits: limitsOf(w) } };
}

/** The least budget holds the operands of the neediest instruction, and the lanes that spilled SGPRs may take. */
function limitsOf(w: Writer): Record<string, number> {
  const { plan, demand, machine, scalarDwords, makesCalls, wholeWaveDwords } = w;
  const limits: Record<string, number> = {};
  const { vgpr, sgpr } = plan.slack;
  const forCalleeSaved = plan.isKernel ? 0 : Math.ceil(CALLEE_SAVED_SGPRS / machine.waveSize);
  const forScalarSpills = Math.min(MOST_LANE_VGPRS, Math.ceil(scalarDwords / machine.waveSize)) + forCalleeSaved;
  const forWholeWave = wholeWaveDwords && 2 * wholeWaveDwords + (w.callsInWholeWave ? VGPRS.preserved : VGPRS.fixed);
  if (vgpr !== undefined) limits.vgpr = Math.max(FEWEST_REGISTERS, demand.vgpr) + forWholeWave + forScalarSpills + vgpr;
  const fitsBelowStackPointer = demand.sgpr <= SGPRS.stackPointer - SGPRS.first;
  const end = (fitsBelowStackPointer ? SGPRS.first : SGPRS.afterStackPointer) + Math.max(FEWEST_REGISTERS, demand.sgpr);
  if (sgpr !== undefined) limits.sgpr = Math.max(end, makesCalls ? SGPRS.afterStackPointer : 0) + SGPRS.special + sgpr;
  return limits;
}

function header({ plan, machine, makesCalls }: Writer): string {
  const descriptor = machine.hasScratchDescriptor ? "$sgpr0_sgpr1_sgpr2_sgpr3" : "$private_rsrc_reg";
  return `--- |
  target triple = "amdgcn-amd-amdhsa"
  declare hidden void @callee()
  define ${plan.isKernel ? "amdgpu_kernel " : ""}void @generated() #0 !dbg !3 {
    unreachable
  }
  attributes #0 = { "target-cpu"="${plan.cpu}" "amdgpu-flat-work-group-size"="1,256" }
  !llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "generated.c", directory: "")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !3 = distinct !DISubprogram(name: "generated", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!5})
  !4 = !DISubroutineType(types: !{})
  !5 = !DILocalVariable(name: "x", scope: !3, file: !1)
  !6 = !DILocation(line: 1, scope: !3)
...
---
name: generated
tracksRegLiveness: true
noPhis: true
isSSA: false
frameInfo:
  adjustsStack: ${makesCalls}
  hasCalls: ${makesCalls}
machineFunctionInfo:
  isEntryFunction: ${plan.isKernel}
  scratchRSrcReg: '${descriptor}'
  frameOffsetReg: '${plan.isKernel ? "$fp_reg" : "$sgpr33"}'
  stackPtrOffsetReg: '$sgpr32'
  sgprForEXECCopy: '${machine.execCopy}'
body: |
`;
}

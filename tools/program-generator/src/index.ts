export { type GeneratorOptions, generatePlan, largePlan, type Plan, type Statement } from "./plan.js";
export { generateProgram, largeProgram, type Program, renderPlan } from "./program.js";
export { Random } from "./random.js";
export { shrinkPlan } from "./shrink.js";

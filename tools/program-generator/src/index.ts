export { floats, kernel as kernelSubject } from "./kernels/samples.js";
export { outcomeOf, type Subject } from "./kernels/subject.js";
export { tritonSample } from "./kernels/triton.js";
export { type GeneratorOptions, generatePlan, largePlan, type Plan, type Statement } from "./plan.js";
export { generateProgram, largeProgram, type Program, renderPlan } from "./program.js";
export { Random } from "./random.js";
export { shrinkPlan } from "./shrink.js";

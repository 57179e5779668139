import { inPlaceTargetOf } from "@ssara/pipeline/internal";

/** One program that clang's driver runs, followed by its arguments. */
export type Job = readonly string[];

/** Of several, the compiler proper obeys the last. */
const ACTION = /^-(emit-(obj|llvm|llvm-bc|llvm-only|pch|codegen-only)|S|E|Eonly|fsyntax-only|analyze|ast-dump.*)$/;

/** The word after the last `flag`. */
export function valueIn(job: Job, flag: string): string | undefined {
  const at = job.lastIndexOf(flag);
  return at < 0 ? undefined : job[at + 1];
}

/** The job with another word after the last `flag`. */
export function withValue(job: Job, flag: string, value: string): Job {
  return job.with(job.lastIndexOf(flag) + 1, value);
}

export function isCompilerJob(job: Job): boolean {
  return job[1] === "-cc1";
}

export function isAssemblerJob(job: Job): boolean {
  return job[1] === "-cc1as";
}

/** Where the flag is that tells a compiler job what to make. */
export function actionAt(job: Job): number {
  return job.findLastIndex((word, at) => ACTION.test(word) && job[at - 1] !== "-mllvm");
}

export function generatesCode(job: Job): boolean {
  return isCompilerJob(job) && ["-emit-obj", "-S"].includes(job[actionAt(job)]);
}

export function tripleOf(job: Job): string {
  return valueIn(job, "-triple") ?? "";
}

export function isForGpu(job: Job): boolean {
  return inPlaceTargetOf(tripleOf(job))?.isHost === false;
}

export function isForDescribedTarget(job: Job): boolean {
  return inPlaceTargetOf(tripleOf(job)) !== undefined;
}

/** Whether it is the CPU's side of a HIP, CUDA or OpenMP build. */
export function isForHost(job: Job): boolean {
  const offloads = ["hip", "cuda", "hip-cpp-output"].includes(valueIn(job, "-x") ?? "");
  return (
    inPlaceTargetOf(tripleOf(job))?.isHost === true &&
    (offloads || job.includes("-aux-triple") || job.includes("-fopenmp"))
  );
}

/** A compiler job's level of optimization. OpenCL is the one language that is optimized unasked. */
export function levelOf(job: Job): string {
  const level = job.findLast((word, at) => /^-O(\d*|[sgz]|fast)$/.test(word) && job[at - 1] !== "-mllvm");
  const isOpenCl = /^cl(cpp|-cpp-output)?$/.test(valueIn(job, "-x") ?? "");
  return level ?? (isOpenCl && !job.includes("-cl-opt-disable") ? "-O2" : "-O0");
}

/** The source's name, and the GPU if the job is for one. */
export function subjectOf(job: Job): string {
  const processor = isForGpu(job) ? valueIn(job, "-target-cpu") : undefined;
  return `${valueIn(job, "-main-file-name")}${processor ? ` for ${processor}` : ""}`;
}

/** The files that a job of any kind writes for other jobs, or for the user. */
export function outputsOf(job: Job): string[] {
  return job.flatMap((word, at) => (job[at - 1] === "-o" ? word : (/^--?output=(.*)/s.exec(word)?.[1] ?? [])));
}

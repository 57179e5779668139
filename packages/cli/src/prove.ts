import { checkModule, parseMir, type TargetOptions } from "@ssara/pipeline";
import { Failure, inFile, located } from "./failure.js";

interface Source {
  readonly path: string;
  readonly text: string;
}

/** Fails with the checker's findings unless `after` is a right allocation of `before`. Returns how many functions were proved. */
export function prove(before: Source, after: Source, target: TargetOptions, requirePhysical: boolean): number {
  const [original, allocated] = [before, after].map(({ path, text }) => inFile(path, () => parseMir(text)));
  const errors = inFile(before.path, () => checkModule(original, allocated, { target, requirePhysical }));
  if (errors.length > 0)
    throw new Failure(errors.map(({ line, message }) => located(after.path, line, message)).join("\n"));
  return original.functions.length;
}

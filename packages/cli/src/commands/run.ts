import { passesNamed } from "@ssara/pipeline";
import { required } from "../arguments.js";
import { usageError } from "../failure.js";
import { transform } from "../transform.js";

export function run(args: readonly string[]): Promise<void> {
  return transform(args, (list) => {
    const names = required(list, "--passes").split(",");
    try {
      return passesNamed(names.map((name) => name.trim()));
    } catch (error) {
      throw error instanceof RangeError ? usageError(error.message) : error;
    }
  });
}

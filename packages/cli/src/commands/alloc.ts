import { usageError } from "../failure.js";
import { transform } from "../transform.js";

export function run(args: readonly string[]): Promise<void> {
  return transform(args, (list) => {
    if (list !== undefined) throw usageError("--passes belongs to 'ssara run'");
    return undefined;
  });
}

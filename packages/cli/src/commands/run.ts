import { required } from "../arguments.js";
import { transform } from "../transform.js";

export function run(args: readonly string[]): Promise<void> {
  return transform(args, (list) => required(list, "--passes"));
}

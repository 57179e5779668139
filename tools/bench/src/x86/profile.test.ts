import { expect, it } from "vitest";
import { readProfile } from "./profile.js";

it("counts a function's own instructions, in recursive calls too, and not its callees'", () => {
  const lines = ["fn=f", "0 10", "cfn=g", "calls=1 0", "0 500", "+1 2", "fn=f'2", "0 3", "fn=g", "0 500"];
  expect(Object.fromEntries(readProfile(lines.join("\n")))).toEqual({ f: 15, g: 500 });
});

import { expect, it } from "vitest";
import { betterBudget } from "./budgets.js";

it.each([
  [{ plain: 99, scratch: 90 }, undefined],
  [{ plain: 99, scratch: 80 }, "scratch"],
  [{ plain: 50, scratch: 45 }, "plain"],
  [{ plain: 50, scratch: 40 }, "scratch"],
])("of rows with the cycles %o, where there are now 100, proposes %s", ({ plain, scratch }, proposed) => {
  const budgets = [
    { cycles: 100, scratch: 0 },
    { cycles: plain, scratch: 0, attribute: "plain" },
    { cycles: scratch, scratch: 4, attribute: "scratch" },
  ];
  expect(betterBudget({ budgets, cycles: { total: 100 } })?.attribute).toBe(proposed);
});

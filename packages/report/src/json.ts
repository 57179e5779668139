import type { FunctionReport } from "./model.js";

/** The version of the layout. Fields may be added without changing it. */
const VERSION = 1;

/** `{ "version": 1, "functions": [...] }`, with each function's figures and events but not its code. */
export function reportAsJson(functions: readonly FunctionReport[]): string {
  const withoutListing = (key: string, value: unknown): unknown =>
    key === "listing" || key === "row" ? undefined : value;
  return `${JSON.stringify({ version: VERSION, functions }, withoutListing, 2)}\n`;
}

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser } from "playwright-core";

/** Starts the Chromium on PATH, headless. */
export async function launchChromium(): Promise<Browser> {
  const { chromium } = await import("playwright-core");
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  return chromium.launch({ executablePath: candidates.find(existsSync), args: ["--disable-gpu"] });
}

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser } from "playwright-core";
import type { Browser as StockBrowser } from "puppeteer-core";

function onPath(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
}

/** Starts the Chromium on PATH, headless. */
export async function launchChromium(): Promise<Browser> {
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: onPath("chromium"), args: ["--disable-gpu"] });
}

/** Starts Debian's Firefox, headless. Playwright drives only its own build of that browser, so this is Puppeteer's. */
export async function launchFirefox(): Promise<StockBrowser> {
  const { launch } = await import("puppeteer-core");
  return launch({ browser: "firefox", executablePath: onPath("firefox-esr"), timeout: 150_000 });
}

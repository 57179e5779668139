import { explainAllocation } from "@ssara/pipeline";
import { describeWithTools, launchChromium } from "@ssara/test-support";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { reportAsHtml } from "./index.js";
import { crowded, GFX900 } from "./testing/kernels.js";

describeWithTools(["chromium"], "the report's page", () => {
  let browser: Browser;
  let page: Page;
  const complaints: string[] = [];
  beforeAll(async () => {
    browser = await launchChromium();
    page = await browser.newPage({ viewport: { width: 1280, height: 1200 } });
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("request", (request) => complaints.push(`it fetched ${request.url()}`));
  });
  afterEach(() => expect(complaints.splice(0)).toEqual([]));
  afterAll(() => browser.close());

  const open = async (mir: string, limits = {}) => {
    await page.goto("about:blank");
    await page.setContent(reportAsHtml(explainAllocation(mir, { target: { ...GFX900, limits } })));
  };
  const chart = () => page.getByRole("slider", { name: "vgpr pressure" });
  const chosenInstruction = () => page.locator('.code [aria-selected="true"] code').textContent();
  const liveTitle = () => page.getByRole("heading", { name: /^Live here/ }).textContent();

  it("opens at the peak, and shows what is live where the user clicks", async () => {
    await open(crowded(20), { vgpr: 16 });
    expect(await page.locator(".cards").textContent()).toContain("4 more than the 16 available");
    expect(await page.locator("figcaption").textContent()).toContain("budget 16: the requested limit of 16");
    expect(await liveTitle()).toBe("Live here: 20 vgprs in 20 values");
    // The 45 rows share about 1,080 pixels, from 40 on.
    await chart().click({ position: { x: 40 + 24 * 5.5, y: 50 } });
    expect(await chosenInstruction()).toContain("implicit-def %4:");
    expect(await liveTitle()).toBe("Live here: 4 vgprs in 4 values");
    await page.locator("#values-0 button").last().click();
    expect(await chosenInstruction()).toMatch(/implicit %3$/);
  });

  it("works by keyboard alone", async () => {
    await open(crowded(20), { vgpr: 16 });
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("Tab", "Tab", "Tab", "Tab", "Home", "ArrowRight", "ArrowRight");
    expect(await chosenInstruction()).toContain("implicit-def %1:");
    await press("n");
    expect(await chosenInstruction()).toMatch(/^spill/);
    await press("Tab", "End");
    expect(await chosenInstruction()).toBe("S_ENDPGM 0");
    await press("Home", "ArrowDown", "ArrowDown", "Tab", "Enter");
    expect(await chosenInstruction()).toMatch(/implicit %0$/);
    await page.getByRole("grid", { name: "Added instructions" }).press("ArrowDown");
    expect(await chosenInstruction()).toMatch(/^reload/);
  });

  it("follows the system's colours, and its own switch", async () => {
    await page.emulateMedia({ colorScheme: "dark" });
    await open(crowded(4));
    const looks = () =>
      page.evaluate(() => [
        getComputedStyle(document.body).backgroundColor,
        document.querySelector("canvas")?.toDataURL(),
      ]);
    const dark = await looks();
    await page.getByRole("button", { name: "Light / dark" }).click();
    const light = await looks();
    expect([dark[0], light[0]]).toEqual(["rgb(17, 21, 28)", "rgb(244, 245, 247)"]);
    expect(light[1]).not.toBe(dark[1]);
  });

  it("shows functions named like markup as text", async () => {
    const names = ['</script><b id="bold">&amp;', '"><!--<script>'];
    await open(crowded(2, names[0]) + crowded(3, names[1]));
    expect(await page.locator("h1").textContent()).toBe(names[0]);
    expect(await page.locator("#bold").count()).toBe(0);
    await page.getByRole("combobox", { name: "Function" }).selectOption({ label: names[1] });
    expect(await page.locator("h1").textContent()).toBe(names[1]);
    expect(await liveTitle()).toBe("Live here: 3 vgprs in 3 values");
  });

  it("keeps the document small at 35,000 instructions", async () => {
    await open(crowded(100, "k", 350));
    await chart().press("End");
    expect(await chosenInstruction()).toBe("S_ENDPGM 0");
    expect(await page.locator("body *").count()).toBeLessThan(1000);
  });

  it("says so when there is no function", async () => {
    await open("--- |\n  ; nothing\n...\n");
    expect(await page.locator("main").textContent()).toBe("The input has no function with code.");
  });
});

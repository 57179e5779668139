import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { explainAllocation } from "@ssara/pipeline";
import { describeWithTools, launchChromium, launchFirefox } from "@ssara/test-support";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { reportAsHtml } from "./index.js";
import { crowded, GFX900, SUMMING } from "./testing/kernels.js";

const PATIENCE = { timeout: 60_000 };

// The two browsers have different drivers, so the tests that they share use only what both have.
for (const [program, launch] of Object.entries({ chromium: launchChromium, "firefox-esr": launchFirefox })) {
  describeWithTools([program], `the report's page in ${program}`, () => {
    let folder: string;
    let browser: Awaited<ReturnType<typeof launch>>;
    let page: Awaited<ReturnType<typeof browser.newPage>>;
    let pages = 0;
    const complaints: string[] = [];
    const resize = (width: number) => (page.setViewportSize ?? page.setViewport).call(page, { width, height: 1000 });
    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), "ssara-test-"));
      browser = await launch();
      page = await browser.newPage();
      await resize(1280);
      page.setDefaultTimeout(120_000);
      page.on("pageerror", (error) => complaints.push(error.message));
      page.on("console", (message) => complaints.push(message.text()));
      page.on(
        "request",
        (request) => request.url().startsWith("file:") || complaints.push(`it fetched ${request.url()}`),
      );
    });
    afterEach(() => expect(complaints.splice(0)).toEqual([]));
    afterAll(async () => {
      await browser.close();
      rmSync(folder, { recursive: true });
    });

    const open = async (mir: string, limits = {}, fragment = "") => {
      const path = join(folder, `${pages++}.html`);
      writeFileSync(path, reportAsHtml(explainAllocation(mir, { target: { ...GFX900, limits } })));
      await page.goto(pathToFileURL(path) + fragment);
    };
    const textOf = (selector: string) => page.$eval(selector, (found) => found.textContent);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const pressIn = async (selector: string, key: string) => {
      await page.focus(selector);
      await press(key);
    };
    const back = () => page.evaluate(() => history.back());
    const chart = (bank = "vgpr") => `canvas[aria-label="${bank} pressure"]`;
    const chosenCode = () => textOf('.code [aria-selected="true"] code');
    const chosenValue = () => textOf('.values [aria-selected="true"]');
    const liveTitle = () => textOf(".pair .panel:last-child h2");

    it("opens on the holders and the source, and keeps the place and the value through Back and a reload", async () => {
      await open(SUMMING, { vgpr: 6 });
      expect(await textOf("main > :first-child")).toMatch(/^8 vgprs at the peak, k.cl:10.*addresses 4sums 2late 1/);
      expect(await chosenCode()).toBe("    sums += in[i] * 3;");
      // A key that finds no value chosen only chooses one.
      await pressIn(".values", "d");
      expect([await chosenValue(), await chosenCode()]).toEqual([
        "late1never readline 7line 11",
        "    sums += in[i] * 3;",
      ]);
      await press("d");
      expect(await chosenCode()).toMatch(/helper, k.cl:2 +float twice/);
      expect(await chosenValue()).toMatch(/^late0not live here/);
      await press("Enter");
      expect(await chosenCode()).toContain("out[id] =");
      await page.reload();
      expect([await chosenValue(), await chosenCode()].join()).toMatch(/^late1.*out\[id\] =/);
      await back();
      await expect.poll(chosenCode, PATIENCE).toContain("float twice");
      await back();
      await expect.poll(chosenCode, PATIENCE).toContain("sums +=");
      expect(await chosenValue()).toMatch(/^late1/);
    });

    it("opens a file of several functions on a sortable overview, and shows names like markup as text", async () => {
      const names = ['</script><b id="bold">&amp;', '"><!--<script>#a=b'];
      await open(crowded(2, names[0]) + crowded(20, names[1]), { vgpr: 16 });
      const order = () => page.$$eval("tbody a", (links) => links.map((link) => link.textContent));
      expect(await order()).toEqual([names[1], names[0]]);
      await pressIn("th[aria-sort=descending] button", "Enter");
      expect(await order()).toEqual(names);
      await pressIn("tbody tr:last-child a", "Enter");
      expect([await textOf("h1"), await liveTitle()]).toEqual([names[1], "Live here: 20 vgprs"]);
      expect(await page.$("#bold")).toBeNull();
      await back();
      await expect.poll(order, PATIENCE).toEqual(names);
    });

    it("moves along the chart by mouse and keys, and changes the bank only when told to", async () => {
      await open(
        crowded(20).replace("  bb.1:", "    S_NOP 0, implicit-def %s:sgpr_32\n    S_NOP 0, implicit %s\n  bb.1:"),
        { vgpr: 16 },
      );
      await pressIn(chart(), "Home");
      await press("ArrowRight", "ArrowRight", "Tab", "Tab");
      expect([await chosenCode(), await liveTitle()].join()).toMatch(/implicit-def %1:.*Live here: 1 vgpr$/);
      await pressIn(chart(), "n");
      expect(await chosenCode()).toMatch(/^spill/);
      await pressIn(chart("sgpr"), "p");
      expect(await liveTitle()).toBe("Live here: 1 sgpr");
      // The 47 rows share about 1,080 pixels, from 40 on.
      const corner = await page.$eval(chart(), (canvas) => {
        canvas.scrollIntoView();
        return canvas.getBoundingClientRect().toJSON();
      });
      await page.mouse.click(corner.x + 40 + 23 * 5.5, corner.y + 50);
      expect(await liveTitle()).toBe("Live here: 4 vgprs");
      await pressIn(".events", "ArrowDown");
      expect(await chosenCode()).toMatch(/^(spill|reload)/);
    });

    it("shows whole reasons in a narrow window, and ignores what a link gets wrong", async () => {
      await resize(720);
      await open(SUMMING, { vgpr: 6 }, "#function=gone&bank=none&at=99999&holder=nobody&value=x");
      const overflows = await page.evaluate(() =>
        [document.documentElement, ...document.querySelectorAll(".events .rows .row > :last-child")].map(
          ({ scrollWidth, clientWidth }) => scrollWidth > clientWidth,
        ),
      );
      expect(overflows.length).toBeGreaterThan(2);
      expect(overflows).not.toContain(true);
      expect(await chosenCode()).toContain("out[id] =");
      await resize(1280);
    });

    it("keeps the focus and the order of the live values while their links are followed, until Escape", async () => {
      await open(SUMMING, { vgpr: 6 });
      const rows = () => page.$$eval(".values .rows .key", (keys) => keys.map((key) => key.firstChild.textContent));
      const before = await rows();
      await page.click("#values-2 > :last-child button");
      await page.click("#values-1 > :nth-child(4) button");
      expect((await rows()).slice(0, before.length)).toEqual(before);
      expect(await page.evaluate(() => document.activeElement.className)).toBe("grid values");
      expect(await chosenValue()).toMatch(new RegExp(`^${before[1]}`));
      await press("Escape");
      expect(await page.$('.values [aria-selected="true"]')).toBeNull();
    });

    it("keeps its settings through a reload, and takes the chosen spill back with Back", async () => {
      await open(SUMMING, { vgpr: 6 });
      const chosenEvent = () => page.$$eval('.events [aria-selected="true"]', (rows) => rows.map(({ id }) => id));
      await page.click("#events-0");
      await page.click("#events-1");
      await back();
      await expect.poll(chosenEvent, PATIENCE).toEqual(["events-0"]);
      await page.click("input[value=reload]");
      await pressIn("select", "ArrowDown");
      await page.click("body > header button");
      await back();
      await expect.poll(chosenEvent, PATIENCE).toEqual([]);
      const settings = () =>
        page.evaluate(() => [
          document.documentElement.className,
          document.querySelector("select").value,
          document.querySelector("input[value=reload]").checked,
          document.querySelectorAll(".events .reload").length,
        ]);
      expect(await settings()).toEqual(["dark", "code", false, 0]);
      await page.reload();
      expect(await settings()).toEqual(["dark", "code", false, 0]);
    });

    if (program !== "chromium") return;

    it("folds the values of a holder without debug information", async () => {
      await open(crowded(20));
      const count = () => page.getAttribute(".values", "aria-rowcount");
      expect(await count()).toBe("2");
      await page.click(".values .fold");
      expect(await count()).toBe("22");
      await press("ArrowDown", "ArrowLeft");
      expect([await count(), await chosenValue()].join()).toMatch(/^2,S_NOP20/);
    });

    it("lands each jump on screen in a small window", async () => {
      await page.setViewportSize({ width: 720, height: 600 });
      await open(SUMMING, { vgpr: 6 });
      const isOnScreen = () =>
        page.$eval('.code [aria-selected="true"]', (row) => {
          const { x, y } = row.getBoundingClientRect();
          return row.contains(document.elementFromPoint(x + 5, y + 5));
        });
      for (const link of [".holders button", ".tables .link", "#values-0 .link", "#events-1"]) {
        await page.locator(link).first().click();
        expect(await isOnScreen(), link).toBe(true);
      }
      await resize(1280);
    });

    it("gives a second bank that spills a chart that can be read", async () => {
      const scalars = Array.from({ length: 30 }, (_, n) => `%s${n}`);
      const mir = crowded(20)
        .replace("  bb.1:", `${scalars.map((name) => `    S_NOP 0, implicit-def ${name}:sgpr_32\n`).join("")}  bb.1:`)
        .replace("  bb.2:\n", `  bb.2:\n${scalars.map((name) => `    S_NOP 0, implicit ${name}\n`).join("")}`);
      await open(mir, { vgpr: 16, sgpr: 24 });
      expect(await page.$eval(chart("sgpr"), (canvas) => canvas.clientHeight)).toBeGreaterThan(160);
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

    it("opens on a file's only kernel, and not on clang's copy of it", async () => {
      await open(crowded(3, "__clang_ocl_kern_imp_k") + crowded(2, "k"));
      expect(await textOf("h1")).toBe("k");
      await pressIn("header a", "Enter");
      expect(await page.locator("tbody a").allTextContents()).toEqual(["k", "k, as a callable function"]);
    });

    it("keeps the document small at 35,000 instructions", async () => {
      await open(crowded(100, "k", 350));
      await pressIn(chart(), "End");
      expect(await chosenCode()).toBe("S_ENDPGM 0");
      expect(await page.locator("body *").count()).toBeLessThan(1000);
    });

    it("says so when there is no function", async () => {
      await open("--- |\n  ; nothing\n...\n");
      expect(await textOf("main")).toBe("The input has no function with code.");
    });
  });
}

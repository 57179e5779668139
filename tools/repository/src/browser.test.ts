import { allocate } from "@ssara/pipeline";
import { describeWithTools, launchChromium } from "@ssara/test-support";
import { build } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { ROOT, read } from "./workspace.js";

describeWithTools(["chromium"], "the built pipeline, bundled for a browser", () => {
  it("allocates a kernel, with spills, as it does in Node", async () => {
    const { outputFiles } = await build({
      stdin: { contents: 'export * from "@ssara/pipeline";', resolveDir: ROOT },
      bundle: true,
      minify: true,
      platform: "browser",
      globalName: "ssara",
      write: false,
    });
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.addScriptTag({ content: outputFiles[0].text });

    const mir = read("examples/saxpy.mir");
    const options = { target: { limits: { vgpr: 5 } } };
    const allocated = await page.evaluate(`ssara.allocate(...${JSON.stringify([mir, options])}).mir`);
    expect(allocated).toContain("SI_SPILL_V");
    expect(allocated).toBe(allocate(mir, options).mir);
  });
});

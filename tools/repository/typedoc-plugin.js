// Makes the guides read as pages of the API site, and not as a list of files.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ReflectionKind, Renderer } from "typedoc";

/** The search favours short names, so without this any export with one word of a query comes before a guide with all. */
const GUIDE_BOOST = 5;

export function load(app) {
  // A guide is known by its first heading, in the navigation and in the search. Its URL keeps the file's name.
  app.renderer.on(
    Renderer.EVENT_BEGIN,
    ({ project }) => {
      for (const guide of project.getReflectionsByKind(ReflectionKind.Document)) {
        guide.relevanceBoost = GUIDE_BOOST;
        const [first] = guide.content;
        const heading = /^\s*# (.+)\n/.exec(first?.text ?? "");
        if (heading) guide.name = heading[1];
      }
    },
    1,
  );
  // TypeDoc copies a linked file that is no page of the site, and a browser shows Markdown raw.
  app.renderer.postRenderAsyncJobs.push(async ({ outputDirectory }) => {
    const media = join(outputDirectory, "media");
    const raw = existsSync(media) ? readdirSync(media).filter((name) => name.endsWith(".md")) : [];
    if (raw.length > 0) app.logger.error(`Links lead to raw files (${raw.join(", ")}); add them to projectDocuments.`);
  });
}

// Makes the guides read as pages of the API site, and not as a list of files, and sorts the exports by topic.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Comment, CommentTag, Converter, ReflectionKind, Renderer } from "typedoc";

/** The search favours short names, so without this any export with one word of a query comes before a guide with all. */
const GUIDE_BOOST = 5;

/** The reference groups the exports of `mir-ir` by the folders that they come from. */
const CATEGORIES = {
  analysis: "Analyses",
  build: "Building functions",
  cycles: "Cycles and occupancy",
  define: "Your own machine",
  demand: "Analyses",
  ir: "The IR",
  pass: "Passes",
  table: "Analyses",
  target: "Targets",
  text: "Reading and printing",
  verify: "Building functions",
};

export function load(app) {
  app.converter.on(Converter.EVENT_CREATE_DECLARATION, (context, reflection) => {
    if (!reflection.parent?.kindOf(ReflectionKind.Project | ReflectionKind.Module)) return;
    const file = context.getSymbolFromReflection(reflection)?.declarations?.[0].getSourceFile().fileName;
    const folder = /\/mir-ir\/src\/(\w+)\//.exec(file)?.[1];
    if (!folder) return;
    reflection.comment ??= new Comment();
    reflection.comment.blockTags.push(new CommentTag("@category", [{ kind: "text", text: CATEGORIES[folder] }]));
  });
  // A getter's comment serves its setter too.
  app.converter.on(Converter.EVENT_RESOLVE, (_, { getSignature, setSignature }) => {
    if (setSignature) setSignature.comment ??= getSignature?.comment?.clone();
  });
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

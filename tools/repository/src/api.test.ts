import { expect, it } from "vitest";
import { publicDeclarations } from "./api.js";
import { LIBRARIES } from "./workspace.js";

const declarations = publicDeclarations(LIBRARIES);

it.each(LIBRARIES)("the API of %s is as recorded; `npm run api` records it", async (name) => {
  await expect(declarations.get(name)).toMatchFileSnapshot(`../api/${name}.txt`);
});

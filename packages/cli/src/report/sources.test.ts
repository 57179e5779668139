import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { emptyFolder } from "../testing/command.js";
import { readSource } from "./sources.js";

it("reads a source file only while it is as it was compiled", () => {
  const directory = emptyFolder();
  const text = "a = 1;\r\nb = 2;";
  writeFileSync(join(directory, "k.c"), text);
  const md5 = createHash("md5").update(text).digest("hex");
  expect(readSource({ name: "k.c", directory, md5 })).toEqual(["a = 1;", "b = 2;"]);
  expect(readSource({ name: "k.c", directory, md5: "0".repeat(32) })).toBeUndefined();
  for (const name of ["gone.c", "."]) expect(readSource({ name, directory })).toBeUndefined();
});

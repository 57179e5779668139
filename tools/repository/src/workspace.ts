import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../../", import.meta.url));

/** The folders of the published packages. */
export const PACKAGES: readonly string[] = readdirSync(join(ROOT, "packages"));

/** Those that have exports. */
export const LIBRARIES: readonly string[] = PACKAGES.filter((name) => name !== "cli" && name !== "llvm-plugin");

export function read(path: string): string {
  return readFileSync(join(ROOT, path), "utf8");
}

/** The files below a folder whose names end so, as paths from the root. */
export function filesIn(folder: string, ending: string): string[] {
  const names = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" });
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}

/** The source files that a package ships. */
export function sourcesOf(name: string): string[] {
  return filesIn(`packages/${name}/src`, ".ts").filter((path) => !/\.test\.ts$|\/testing\//.test(path));
}

// `npm install git+...` runs this in a fresh clone and then packs the command. npm cannot link this workspace, so the
// work goes to pnpm, whose own install runs this script again.
import { execSync } from "node:child_process";
import { basename } from "node:path";

if (basename(process.env.npm_execpath ?? "") === "npm-cli.js") execSync("npm run setup", { stdio: "inherit" });

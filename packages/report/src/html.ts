import { SCRIPT, SCRIPT_HASH, STYLE } from "./generated/viewer.js";
import type { FunctionReport } from "./model.js";
import { overviewOf } from "./overview.js";

/** One page that needs no other file and no network. */
export function reportAsHtml(functions: readonly FunctionReport[]): string {
  // The input's text appears only in these, where no `<` is left to end the element. The viewer parses one at a time.
  const embed = (attribute: string, value: unknown): string =>
    `<script type="application/json" ${attribute}>${JSON.stringify(value).replaceAll("<", "\\u003c")}</script>\n`;
  const quoted = (name: string): string =>
    `"${name.replace(/[&"<>]/g, (character) => `&#${character.charCodeAt(0)};`)}"`;
  const data = [
    embed("data-overview", overviewOf(functions)),
    ...functions.map((report) => embed(`data-function=${quoted(report.name)}`, report)),
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src '${SCRIPT_HASH}'">
<title>ssara report</title>
<style>${STYLE}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
${data.join("")}<script>${SCRIPT}</script>
</body>
</html>
`;
}

import { SCRIPT, SCRIPT_HASH, STYLE } from "./generated/viewer.js";
import type { FunctionReport } from "./model.js";

/** One page that needs no other file and no network. */
export function reportAsHtml(functions: readonly FunctionReport[]): string {
  // The input's text appears only in these, where no `<` is left to end the element. The viewer parses one at a time.
  const data = functions.map((report) => {
    const name = report.name.replace(/[&"<>]/g, (character) => `&#${character.charCodeAt(0)};`);
    const json = JSON.stringify(report).replaceAll("<", "\\u003c");
    return `<script type="application/json" data-function="${name}">${json}</script>\n`;
  });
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

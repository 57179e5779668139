import { Char, type Scanner } from "./scanner.js";

const PLAIN_NAME = /^\.[\w$.-]+\s*(\(|:\s*(;|\/\*|$))/;
const PLAIN_LABEL = /^(\.[\w$.-]*)?\s*(\(.*\))?$/;
const ATTRIBUTES =
  / \((?:machine-block-address-taken|ir-block-address-taken|landing-pad|inlineasm-br-indirect-target|ehfunclet-entry|ehscope-entry|align \d|bbsections |bb_id |call-frame-size )[^()]*\)$/;

const endsLabel = (code: number): boolean => code === Char.Colon;

/** Reads what stands between a block's number and the colon, and the colon. */
export function readLabel(scanner: Scanner): string {
  const { text, at: start } = scanner;
  const line = scanner.peek() === Char.Dot ? text.slice(start, text.indexOf("\n", start)) : "";
  if (!line.endsWith(":") || PLAIN_NAME.test(line)) {
    const label = scanner.balanced(endsLabel);
    if (!PLAIN_LABEL.test(label)) scanner.fail("expected a name after a dot, attributes in parentheses, or ':'", start);
    scanner.expect(":");
    return label.includes("badref>") ? withoutLostBlock(label) : label;
  }
  // llc prints any IR name after the dot, but reads one that is no identifier only in quotes.
  scanner.at += line.length;
  const attributes = ATTRIBUTES.exec(line.slice(0, -1))?.[0] ?? "";
  const name = line
    .slice(1, -1 - attributes.length)
    .replace(/["\\]/g, (char) => `\\${char.charCodeAt(0).toString(16)}`);
  return ` (%ir-block."${name}"${attributes ? `, ${attributes.slice(2)}` : ")"}`;
}

/** llc prints a block whose IR was deleted in a way that it cannot read. */
function withoutLostBlock(label: string): string {
  return label.replace(/<ir-block badref>(, )?/, "").replace(" ()", "");
}

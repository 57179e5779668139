export { reportAsHtml } from "./html.js";
export { reportAsJson } from "./json.js";
export type { BankReport, EventTotal, FunctionReport, NextWave, Place, ReportEvent, Tier } from "./model.js";
export { ReportRecorder } from "./recorder.js";
export { reportAsText } from "./text.js";

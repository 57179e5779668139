export { regressionsSince } from "./baseline.js";
export { reportAsHtml } from "./html.js";
export { reportAsJson } from "./json.js";
export type {
  BankReport,
  BudgetReport,
  Candidate,
  CrowdedCall,
  Cycles,
  EventTotal,
  FunctionReport,
  Holder,
  LaunchReport,
  LoopReport,
  NextWave,
  Place,
  ReportEvent,
  ReportedBound,
  Tier,
  WaveGoal,
} from "./model.js";
export { type RecorderOptions, ReportRecorder } from "./recorder.js";
export type { SourceFileName } from "./source/debug-info.js";
export { reportAsText } from "./text.js";

export { hideLatencyPass, type LatencyOptions } from "./latency/hide-latency.js";
export { type ScheduleOptions, schedulePass } from "./schedule.js";
export { pressureScheduler } from "./scheduler.js";

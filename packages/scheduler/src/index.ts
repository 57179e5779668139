export { type ScheduleOptions, schedulePass } from "./schedule.js";
export { pressureScheduler } from "./scheduler.js";

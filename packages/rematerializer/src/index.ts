export { recomputation } from "./recomputation.js";
export type { Region } from "./regions.js";
export { type RematOptions, rematPass } from "./remat.js";
export type { DependencyChoices, RematListener, RematRegister } from "./remat-register.js";
export { Rematerializer } from "./rematerializer.js";
export { Rollbacker } from "./rollbacker.js";

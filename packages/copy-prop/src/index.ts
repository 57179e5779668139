export { type CopyPropOptions, copyPropPass } from "./copy-prop.js";

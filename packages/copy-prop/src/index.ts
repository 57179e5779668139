export { copyPropPass } from "./copy-prop.js";

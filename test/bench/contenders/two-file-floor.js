import * as floor from "./floor.js";

export const wrap = floor.wrap;

export const trace = (work, names, dir) => floor.trace(work, names, dir, false);

import * as packed from "./packed.js";

export const { wrap, flush } = packed;

/** Its private key was thrown away. */
const encrypt = { to: ["age15dpclmc02cmqvkzn9qc40v23wckxp7glq6ptakue7ufkzract56syeh8kq"] };

export const trace = (work, stages, dir) => packed.trace(work, stages, dir, { encrypt });

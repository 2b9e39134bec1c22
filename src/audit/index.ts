export { type ModelCall, readModelCalls } from "./model-call.js";

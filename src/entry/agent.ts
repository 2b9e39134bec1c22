export { stageModel, stageTools } from "../integrations/index.js";

import { stage } from "stagewire";

declare function interrupt(question: string): string;

export const approve = stage("approve", () => interrupt("Refund?"), {
  isRefusal: (thrown) => thrown instanceof Error && thrown.name === "GraphInterrupt",
});

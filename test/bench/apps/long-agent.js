// The agent of services.js, for BENCH_TURNS turns. Its default export is what a replay calls.
import { OpenAI } from "openai";
import { stage } from "stagewire";
import { services } from "../services.js";

const openai = new OpenAI({ baseURL: `${process.env.BENCH_ORIGIN}/vendor` });

export const { steps, answer } = services(stage, openai).agent(Number(process.env.BENCH_TURNS));

export default answer;

// What a call cost, by the list prices that @pydantic/genai-prices ships. Nothing is fetched.
import type { ModelPrice, PriceCalculation } from "@pydantic/genai-prices";
import type { CallRow } from "../read/index.js";
import { memoized } from "../util/index.js";

/** Rates are cached by the quarter of an hour: some vary with the time of day, but none more finely. */
const PERIOD = 15 * 60_000;

/** These vendors bill a batch at half of their list prices. */
const HALF_FOR_BATCHES = ["openai", "azure", "anthropic", "google"];
/** Ollama's port, and its tags for a model, as in `deepseek-r1:8b`. */
const [OLLAMA_PORT, OLLAMA_TAG] = [/:11434$/, /:(latest|[\d.x]+b)\b/i];

/** Loads a function that returns a call's cost in US dollars, or `undefined` if no price is known. */
export async function loadPricing(): Promise<(call: CallRow) => number | undefined> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  function lookUp(origin: string, model: string, period: number): PriceCalculation | null {
    const host = findProvider({ providerApiUrl: origin })?.id;
    if (host === undefined && (OLLAMA_PORT.test(origin) || OLLAMA_TAG.test(model))) return null;
    const priced = (name: string, providerId: string | undefined): PriceCalculation | null =>
      calcPrice({}, name, { providerId, timestamp: new Date(period * PERIOD) });
    // A gateway puts the vendor before the model's name, and Bedrock an ARN.
    const bare = model.slice(model.lastIndexOf("/") + 1);
    // The library does not know all of OpenAI's models by their names alone.
    return priced(model, host) ?? priced(bare, host) ?? priced(bare, host ?? "openai");
  }
  // `calcPrice` is far too slow to call for each of a million calls, so it only finds the rates.
  const rates = memoized((origin: string) =>
    memoized((model: string) => memoized((period: number) => lookUp(origin, model, period))),
  );
  return (call) => {
    // Ollama runs a vendor's model on the user's own machine, where the vendor's prices do not apply.
    if (call.model === null || call.api?.startsWith("ollama-")) return undefined;
    const found = rates(call.origin)(call.model)(Math.floor(call.started / PERIOD));
    if (!found) return undefined;
    const price = found.model_price;
    if (call.api?.endsWith("-batch")) return batchCost(found, call);
    return costAt(
      call.api === "openai-images" ? { ...price, output_mtok: price.output_image_mtok ?? price.output_mtok } : price,
      call,
    );
  };
}

function batchCost({ provider, model_price: price }: PriceCalculation, call: CallRow): number | undefined {
  // The sum for a whole batch does not say which of its prompts were long.
  const tiers = typeof price.input_mtok === "object" ? price.input_mtok.tiers : [];
  const isAmbiguous = call.job_result === null && tiers.some(({ start }) => (call.input_tokens ?? 0) > start);
  const cost = HALF_FOR_BATCHES.includes(provider.id) && !isAmbiguous ? costAt(price, call) : undefined;
  return cost && cost / 2;
}

function costAt(price: ModelPrice, call: CallRow): number | undefined {
  const input = call.input_tokens ?? 0;
  const [read, written, forAnHour] = [
    call.cached_input_tokens ?? 0,
    call.cache_write_tokens ?? 0,
    call.cache_write_1h_tokens ?? 0,
  ];
  function at(rate: ModelPrice[string], count: number): number {
    if (count === 0) return 0;
    if (rate === undefined || count < 0) return Number.NaN;
    // A long prompt raises the rate for all of a call's tokens.
    return (
      count *
      (typeof rate === "number" ? rate : (rate.tiers.findLast(({ start }) => input > start)?.price ?? rate.base))
    );
  }
  const writing = price.cache_write_mtok ?? price.input_mtok;
  const perMillion =
    at(price.input_mtok, input - read - written) +
    at(price.cache_read_mtok ?? price.input_mtok, read) +
    at(writing, written - forAnHour) +
    at(price.cache_write_1h_mtok ?? writing, forAnHour) +
    at(price.output_mtok, call.output_tokens ?? 0);
  const cost = perMillion / 1e6 + at(price.requests_kcount ?? 0, 1) / 1e3;
  return Number.isNaN(cost) ? undefined : cost;
}

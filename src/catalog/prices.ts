// What a call cost, by the list prices that @pydantic/genai-prices ships. Nothing is fetched.
import type { ModelPrice } from "@pydantic/genai-prices";
import type { CallRow } from "../read/index.js";
import { memoized } from "../util/index.js";

/** Rates are cached by the quarter of an hour: some vary with the time of day, but none more finely. */
const PERIOD = 15 * 60_000;

/** Loads a function that returns a call's cost in US dollars, or `undefined` if no price is known. */
export async function loadPricing(): Promise<(call: CallRow) => number | undefined> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  function lookUp(origin: string, model: string, period: number): ModelPrice | undefined {
    const options = { providerId: findProvider({ providerApiUrl: origin })?.id, timestamp: new Date(period * PERIOD) };
    // A gateway puts the vendor before the model's name, and Bedrock an ARN.
    const bare = model.slice(model.lastIndexOf("/") + 1);
    return (calcPrice({}, model, options) ?? calcPrice({}, bare, options))?.model_price;
  }
  // `calcPrice` is far too slow to call for each of a million calls, so it only finds the rates.
  const rates = memoized((origin: string) =>
    memoized((model: string) => memoized((period: number) => lookUp(origin, model, period))),
  );
  return (call) => {
    const price = call.model === null ? undefined : rates(call.origin)(call.model)(Math.floor(call.started / PERIOD));
    return price && costAt(price, call);
  };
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

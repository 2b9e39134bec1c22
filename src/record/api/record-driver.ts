import { adoptDriver } from "../../capture/index.js";
import { badArgument, isObjectOrFunction, warn } from "../errors.js";

/** Records the calls of a database or MCP client that is not found by itself, as in a bundle. Returns the client. */
export function recordDriver<Client extends object>(client: Client): Client {
  if (!isObjectOrFunction(client)) throw badArgument("The argument of recordDriver()", "a client or a pool", client);
  if (!adoptDriver(client)) {
    warn(
      "unknown-driver",
      "recordDriver() does not know this client or its version, so its calls are declared and not recorded. " +
        "Give it the driver's own client or pool, and not an ORM that wraps it.",
    );
  }
  return client;
}

import { adoptDriver } from "../../capture/index.js";
import { badArgument, isObjectOrFunction, warn } from "../errors.js";

/**
 * Records the calls of a database or MCP client that is not found by itself, as in a bundle. Returns the client.
 *
 * However a driver is found, these rules hold. A withheld stage also withholds each of its SQL statements that has a
 * literal or a comment. The `detail` of a failed `NOT NULL` or `CHECK` is cut, since it lists a whole row without
 * names. A password in the served request, or in a field of a recorded value, is cut from the run's calls however plain
 * it is. What a `pg` pool's hooks run is recorded in the stage that waited for the connection. With `transform` in
 * `postgres` 3, columns have their transformed names. A Redis script of `defineCommand` is always recorded as
 * `EVALSHA`.
 */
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

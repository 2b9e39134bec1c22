import { recordDriver } from "stagewire";

declare const pool: object; // such as `new pg.Pool()`

recordDriver(pool);

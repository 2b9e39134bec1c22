import { current, stage } from "stagewire";

declare const db: { query(sql: string, values: unknown[]): Promise<{ rows: object[] }> };

export const findOrders = stage("find-orders", async (customer: string) => {
  current().boundary("database", "PostgreSQL's traffic is not captured; the rows are the stage's result");
  return (await db.query("select * from orders where customer = $1", [customer])).rows;
});

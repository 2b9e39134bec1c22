import { expect, test } from "vitest";
import { readStatement } from "../../src/capture/drivers/sql/statement.js";

test.each([
  ['select * from users u where u.email = $1 and "u"."password" = $2 limit $3', ["email", "password"]],
  ["select 1 from t where lower(email) = lower($1) or $2::text = t.api_key", ["email", "api_key"]],
  ["update t set a = $1, password_hash = $2 where id in ($3, $4)", ["a", "password_hash", "id", "id"]],
  ['insert into "t" ("id", a, b) values (default, f($1, 2), $2), (1, $3, $4) returning id', ["a", "b", "a", "b"]],
  [
    "insert into s (sess, expire, sid) select $1, to_timestamp($2), $3 on conflict do nothing",
    ["sess", "expire", "sid"],
  ],
  ["select 1 from t where hash = crypt($1, hash)", ["password"]],
  ["select '$1 = a', $$ b = $1 $$ -- c = $1", []],
])("the parameters of %s", (text, names) => {
  expect(readStatement(text).names).toEqual(names);
});

test("a literal in a secret's column is overwritten, and no other", () => {
  expect(readStatement("insert into u (name, password) values ('ada', 'it''s')").text).toBe(
    "insert into u (name, password) values ('ada', '*****')",
  );
  expect(readStatement("alter role app password 'plain'").text).toBe("alter role app password '*****'");
});

test("COPY over the connection is unsupported, and the word alone is not", () => {
  expect(readStatement("select 1; COPY t TO stdout").unsupported).toMatch(/COPY/);
  expect(readStatement("select copy, 'copy t to stdout' from stdin").unsupported).toBeUndefined();
});

test.each([
  ["select a.api_key::text as K from a", { k: "api_key" }],
  ["select api_key k, name from a", { k: "api_key" }],
  ["select coalesce(u.password, lower('x')), name from u", { coalesce: "password" }],
  ["select max(nullif(api_key::text, '')) as newest from u", { newest: "api_key" }],
  ["update u set name = $1 returning lower(api_key)", { lower: "api_key" }],
  ["select password, api_key from u", {}],
  ["select length(password) as n, password is null as unset from u", {}],
  ["select case when password is null then 'invited' else 'active' end as status from u", {}],
])("a secret's column is followed to its name in the result of: %s", (text, aliases) => {
  expect(Object.fromEntries(readStatement(text).renamed?.aliases ?? [])).toEqual(aliases);
});

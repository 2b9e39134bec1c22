import { expect, test } from "vitest";
import { storedCommand, storedReply } from "../../../src/capture/drivers/redis/commands.js";
import { Connection } from "../../../src/capture/drivers/redis/connection.js";
import { decodeReply, MAX_REPLY_BYTES, ReplySplitter } from "../../../src/capture/drivers/redis/resp.js";

const REPLIES = [
  ["+OK\r\n", { status: "OK" }],
  ["-ERR no\r\n", { error: "ERR no" }],
  ["!2\r\nno\r\n", { error: "no" }],
  [":-7\r\n", -7],
  [":9007199254740993\r\n", 9007199254740993n],
  ["$0\r\n\r\n", ""],
  ["$6\r\n\r\n+a\r\n\r\n", "\r\n+a\r\n"],
  ["$1\r\n\xff\r\n", Buffer.from([255])],
  ["$-1\r\n", null],
  ["*-1\r\n", null],
  ["*0\r\n", []],
  ["*3\r\n*1\r\n_\r\n#t\r\n,1.10\r\n", [[null], true, { double: "1.10" }]],
  ["%1\r\n(12\r\n~1\r\n=5\r\ntxt:a\r\n", { map: [{ big: "12" }, { set: [{ verbatim: "txt:a" }] }] }],
] as const;
const PUSH = ">2\r\n$7\r\nmessage\r\n*1\r\n:1\r\n";

test("replies are found and decoded wherever the chunks break, and pushed messages are passed over", () => {
  const bytes = Buffer.from(REPLIES.map(([wire]) => wire).join(PUSH), "latin1");
  for (let size = 1; size <= bytes.length; size++) {
    const splitter = new ReplySplitter();
    const found = [];
    for (let at = 0; at < bytes.length; at += size) found.push(...splitter.split(bytes.subarray(at, at + size), true));
    expect(found.map(decodeReply)).toEqual(REPLIES.map(([, value]) => value));
  }
});

test("a reply past the limit is not kept, and the next one is", () => {
  const splitter = new ReplySplitter();
  splitter.split(Buffer.from(`$${MAX_REPLY_BYTES}\r\n`), true);
  splitter.split(Buffer.alloc(MAX_REPLY_BYTES), true);
  expect(splitter.split(Buffer.from("\r\n:1\r\n"), true)).toEqual([undefined, Buffer.from(":1\r\n")]);
});

test.each([
  ["the rest of a list", ":1\r\n:2\r\n"],
  ["the rest of a text", "of a text\r\n"],
])("a connection that is first seen at %s pairs nothing", (_, rest) => {
  const connection = new Connection();
  connection.pair(connection.split(Buffer.from(rest)), [undefined]);
  expect(connection.isLost).toBe(true);
});

test("only a value is stored beside a credential's name", () => {
  const secret = (name, value = "x") => ({ name, value });
  expect(storedCommand(["SET", "user:1:password", "x", "EX", "9"])).toEqual([
    "SET",
    "user:1:password",
    secret("password"),
    "EX",
    "9",
  ]);
  expect(storedCommand(["MSET", "a", "password", "api_key:ada", "x"])).toEqual([
    "MSET",
    "a",
    "password",
    "api_key:ada",
    secret("api_key"),
  ]);
  expect(storedCommand(["HMGET", "u", "password", "name"])).toEqual(["HMGET", "u", "password", "name"]);
  expect(storedReply(["HMGET", "u", "password", "name"], ["x", "Ada"])).toEqual([secret("password"), "Ada"]);
  expect(storedReply(["HKEYS", "u"], ["password", "name"])).toEqual(["password", "name"]);
  expect(storedReply(["XRANGE", "s"], [["1-0", ["password", "x"]]])).toEqual([
    ["1-0", ["password", secret("password")]],
  ]);
});

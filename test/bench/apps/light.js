// A service that does little but ten small queries for each request, so that recording is most of its work.
import express from "express";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
let asked = 0;

express()
  .get("/", async (_, response) => {
    for (let query = 0; query < 10; query++) {
      await pool.query("select id, name, email from users where id = $1", [`u-${1 + (asked++ % 500)}`]);
    }
    response.send("ok");
  })
  .listen(Number(process.env.PORT), "127.0.0.1");

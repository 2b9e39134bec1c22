import express from "express";

express()
  .get("/", (_, response) => response.send("ok"))
  .listen(Number(process.env.PORT), "127.0.0.1");

// The decorators are called by hand, so that it runs with no compiler.
import "reflect-metadata";
import { Body, Controller, Get, HttpCode, Module, Post } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { ask, port } from "./shared.js";

class Chat {
  health() {
    return "ok";
  }
  chat(body) {
    return ask(body);
  }
}
class App {}
const decorate = (name, ...decorators) =>
  Reflect.decorate(decorators, Chat.prototype, name, Object.getOwnPropertyDescriptor(Chat.prototype, name));
decorate("health", Get("health"));
decorate("chat", Post("chat"), HttpCode(200));
Body()(Chat.prototype, "chat", 0);
Controller()(Chat);
Module({ controllers: [Chat] })(App);

await (await NestFactory.create(App, { logger: false })).listen(port, "127.0.0.1");

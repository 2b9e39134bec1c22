import cluster from "node:cluster";

if (cluster.isPrimary) for (let i = 0; i < 2; i++) cluster.fork();
else await import("./http.js");

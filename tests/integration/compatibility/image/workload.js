// What Node programs commonly do. Prints NAME=ok for each part that works.
const fs = require("fs"), http = require("http"), os = require("os");

new (require("worker_threads").Worker)("console.log('worker=ok')", { eval: true });
console.log(require("child_process").execSync("echo child=ok").toString());

fs.writeFileSync(`${os.homedir()}/.${os.userInfo().username}`, "");
console.log("home=ok");

const server = http.createServer((_, reply) => reply.end("http=ok\n"));
server.listen(0, "127.0.0.1", () =>
  http.get({ host: "127.0.0.1", port: server.address().port }, (reply) => {
    reply.pipe(process.stdout);
    server.close();
  }));

// nginx on loopback, with the documented configuration and a certificate made for the test.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { end, run } from "./installation.js";

/** Requests go to the servers in turn. Gives a function that stops it. */
export async function startNginx(folder: string, port: number, servers: string[]) {
  const certificate =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem";
  await run("openssl", certificate.split(" "), { cwd: folder });
  const site = (await readFile(new URL("../../../docs/examples/nginx.conf", import.meta.url), "utf8"))
    .replace("server 127.0.0.1:3000;", servers.map((server) => `server ${server};`).join(" "))
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/ssl/countersign", folder);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  const main = `daemon off; user ${userInfo().username}; pid nginx.pid; error_log stderr notice; events {}`;
  await writeFile(join(folder, "nginx.conf"), `${main} http { ${temporary.join(" ")}\n${site} }`);
  const program = existsSync("/usr/sbin/nginx") ? "/usr/sbin/nginx" : "nginx";
  const nginx = spawn(program, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]);
  let log = "";
  await new Promise<void>((resolve, reject) => {
    createInterface(nginx.stderr).on("line", (line) => {
      log += `${line}\n`;
      if (line.includes("start worker process")) resolve();
    });
    nginx.once("error", reject).once("close", () => reject(new Error(`nginx ended early:\n${log}`)));
  });
  return () => end(nginx);
}

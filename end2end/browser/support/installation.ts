// A real installation, set up with the commands that an operator uses.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

export const ADMIN = "admin@acme.example";
export const POSTGRES = process.env.COUNTERSIGN_TEST_POSTGRES;
export const run = promisify(execFile);
const binary = process.env.COUNTERSIGN_BIN ?? "COUNTERSIGN_BIN is not set";

export async function end(child: ChildProcess) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill();
  await once(child, "exit");
}

/** The option that names a new database, or none for SQLite. */
async function newDatabase(): Promise<string[]> {
  if (!POSTGRES) return [];
  const name = `test_${randomBytes(8).toString("hex")}`;
  await run("psql", ["--no-psqlrc", "--command", `CREATE DATABASE ${name}`, POSTGRES]);
  return ["--database", new URL(name, POSTGRES).href];
}

export class Installation {
  adminPassword = "";
  /** What its servers have logged. */
  log = "";
  private readonly servers: ChildProcess[] = [];

  private constructor(
    readonly folder: string,
    private readonly database: string[],
  ) {}

  static async init(): Promise<Installation> {
    const installation = new Installation(
      await mkdtemp(join(tmpdir(), "countersign-installed-")),
      await newDatabase(),
    );
    installation.adminPassword = (await installation.command("init", "--admin", ADMIN)).password;
    return installation;
  }

  async command(...words: string[]): Promise<{ password: string }> {
    const { stdout } = await run(binary, [...words, ...this.database, "--workspace", "acme", "--json"], {
      cwd: this.folder,
    });
    return JSON.parse(stdout);
  }

  configure(settings: string) {
    return writeFile(join(this.folder, "countersign-data", "countersign.toml"), settings);
  }

  /** Gives the address that the server listens on. */
  async serve(env: Record<string, string> = {}): Promise<string> {
    const server = spawn(binary, ["serve", "--listen", "127.0.0.1:0", "--json", ...this.database], {
      cwd: this.folder,
      env,
    });
    this.servers.push(server);
    server.stderr.on("data", (chunk) => {
      this.log += chunk;
    });
    const line = await new Promise<string>((resolve, reject) => {
      createInterface(server.stdout).once("line", resolve);
      server.once("close", () => reject(new Error(`The server ended early:\n${this.log}`)));
    });
    return JSON.parse(line).listen;
  }

  stop() {
    return Promise.all(this.servers.map(end));
  }

  async remove() {
    await this.stop();
    await rm(this.folder, { recursive: true });
  }
}

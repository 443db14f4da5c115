// One `countersign demo` on loopback, with the agent's side of it and the sandbox CRM's controls.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { freePort } from "./ports.js";

export type Role = "owner" | "manager" | "compliance" | "admin";

interface Announcement {
  url: string;
  workspace: string;
  agent_token: string;
  crm_url: string;
  people: Record<Role, { email: string; password: string }>;
}

export interface Plan {
  id: string;
  state: string;
  digest: string;
  review_url: string;
  stop_reason: string | null;
  superseded_by: string | null;
  decisions: { decision: string; reason: string | null }[];
  steps: { id: string; status: string; edited?: Record<string, unknown> }[];
}

export interface Write {
  operation: string;
  input: Record<string, unknown>;
}

async function launch(
  listen: string,
  data: string,
  more: string[] = [],
): Promise<[ChildProcess, Announcement]> {
  const binary = process.env.COUNTERSIGN_BIN;
  if (!binary) throw new Error("Set COUNTERSIGN_BIN to the countersign executable.");
  const server = spawn(binary, ["demo", "--listen", listen, "--data", data, "--json", ...more]);
  let log = "";
  server.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const line = await new Promise<string>((resolve, reject) => {
    createInterface(server.stdout).once("line", resolve);
    server.once("error", reject).once("close", () => reject(new Error(`The demo ended early:\n${log}`)));
  });
  return [server, JSON.parse(line)];
}

async function call<T>(method: string, url: string, body?: object, token?: string): Promise<T> {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url} answered ${response.status}: ${text}`);
  return text ? JSON.parse(text) : (undefined as T);
}

export class Demo {
  /** How many writes the demo's own plans had made before the test began. */
  private earlierWrites = 0;

  private constructor(
    private server: ChildProcess,
    public info: Announcement,
    private readonly data: string,
  ) {}

  static async start(withHistory: boolean): Promise<Demo> {
    const data = await mkdtemp(join(tmpdir(), "countersign-browser-"));
    const address = `127.0.0.1:${await freePort()}`;
    const demo = new Demo(...(await launch(address, data, withHistory ? [] : ["--no-history"])), data);
    demo.earlierWrites = (await demo.writes()).length;
    return demo;
  }

  async kill() {
    if (this.server.exitCode === null && this.server.signalCode === null) {
      this.server.kill("SIGKILL");
      await once(this.server, "exit");
    }
  }

  async startAgain() {
    [this.server, this.info] = await launch(new URL(this.info.url).host, this.data);
  }

  async remove() {
    await this.kill();
    await rm(this.data, { recursive: true });
  }

  page(path = ""): string {
    return `${this.info.url}/w/${this.info.workspace}${path}`;
  }

  api(path: string): string {
    return `${this.info.url}/api/v1/workspaces/${this.info.workspace}${path}`;
  }

  asAgent<T = Plan>(method: string, path: string, body?: object): Promise<T> {
    return call(method, this.api(path), body, this.info.agent_token);
  }

  propose(proposal: object): Promise<Plan> {
    return this.asAgent("POST", "/plans", proposal);
  }

  plan({ id }: { id: string | null }): Promise<Plan> {
    return this.asAgent("GET", `/plans/${id}`);
  }

  crm<T>(method: string, path: string, body?: object): Promise<T> {
    return call(method, `${this.info.crm_url}${path}`, body);
  }

  async writes(): Promise<Write[]> {
    return (await this.crm<Write[]>("GET", "/log")).slice(this.earlierWrites);
  }

  async operations(): Promise<string[]> {
    return (await this.writes()).map((write) => write.operation);
  }
}

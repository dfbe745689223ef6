// A real coordinator and real agents on loopback, in a directory of their own.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "@playwright/test";
import type { Agent, Grind, Page, SpecInput } from "../../../web/src/api/types";

const BIN_DIR = resolve(process.env.GRINDER_BIN_DIR ?? join(__dirname, "../../../build/bin"));

// Test runners print differently in a CI job, and grinder itself reads the job's variables. So the farm's programs see
// neither the job that runs these tests, nor the colours that Playwright asks of its workers.
const SURROUNDINGS =
  /^(CI|CONTINUOUS_INTEGRATION|BUILD_(ID|NUMBER|URL)|BUILDKITE|(CI|GITHUB|GITLAB|JENKINS|BUILDKITE|TEAMCITY)_.*|PYTEST_ADDOPTS|FORCE_COLOR|NO_COLOR)$/;
const ENVIRONMENT = Object.fromEntries(Object.entries(process.env).filter(([name]) => !SURROUNDINGS.test(name)));

// By default the pauses grow to a second, most of which each test would spend waiting for nothing.
const OFTEN = { intervals: [50] };

const isRunning = (child: ChildProcess) => child.exitCode === null && child.signalCode === null;

async function end(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (!isRunning(child)) return;
  const exit = once(child, "exit");
  child.kill(signal);
  await exit;
}

export class Farm {
  url = "";
  /** What every process printed, for the report of a failed test. */
  output = "";
  readonly directory = mkdtempSync(join(tmpdir(), "grinder-browser-"));
  private readonly data = join(this.directory, "data");
  private readonly agents = new Map<string, ChildProcess>();
  private coordinator?: ChildProcess;

  /** A second start takes the port of the first, so that agents and open pages find it again. */
  async startCoordinator(config?: string, env: NodeJS.ProcessEnv = {}): Promise<void> {
    const urlFile = join(this.data, "url");
    rmSync(urlFile, { force: true });
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const configFile = join(this.directory, "config.toml");
    if (config) writeFileSync(configFile, config);
    const options = ["--data", this.data, "--listen", listen, ...(config ? ["--config", configFile] : [])];
    this.coordinator = this.spawn("grinder", ["serve", ...options], env);
    const readUrl = () => (existsSync(urlFile) ? readFileSync(urlFile, "utf8").trim() : "");
    await expect.poll(readUrl, { message: "the coordinator writes its URL", ...OFTEN }).toMatch(/^https?:.*:\d+$/);
    this.url = readUrl();
  }

  async killCoordinator(): Promise<void> {
    if (this.coordinator) await end(this.coordinator, "SIGKILL");
  }

  async restartCoordinator(config?: string, env?: NodeJS.ProcessEnv): Promise<void> {
    await this.killCoordinator();
    await this.startCoordinator(config, env);
  }

  /** The certificate signs itself, and is cert.pem in the farm's directory. */
  async restartWithTls(): Promise<void> {
    const [cert, key] = [join(this.directory, "cert.pem"), join(this.directory, "key.pem")];
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test";
    const files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert];
    execFileSync("openssl", [...request.split(" "), ...files], { stdio: "pipe" });
    await this.restartCoordinator(`tls_cert = "${cert}"\ntls_key = "${key}"`);
  }

  async startAgents(labelsByName: Record<string, string[]>): Promise<void> {
    for (const [name, labels] of Object.entries(labelsByName)) {
      const access = ["--server", this.url, "--token-file", join(this.data, "agent.token")];
      const identity = ["--name", name, "--no-auto-labels", ...labels.flatMap((label) => ["--label", label])];
      const work = ["--slots", "1", "--work", join(this.directory, `agent-${this.agents.size}`)];
      this.agents.set(name, this.spawn("grinder-agent", [...access, ...identity, ...work]));
    }
    const online = async () =>
      (await this.call<Page<Agent>>("/agents")).items.filter(({ state }) => state === "online").map(({ name }) => name);
    await expect
      .poll(online, { message: "the agents join", ...OFTEN })
      .toEqual(expect.arrayContaining(Object.keys(labelsByName)));
  }

  /** Starts an agent by a command line, as typed in the farm's directory. */
  startAgentAsTyped(line: string): void {
    const env = { ...ENVIRONMENT, PATH: `${BIN_DIR}:${process.env.PATH ?? ""}`, XDG_STATE_HOME: this.directory };
    this.agents.set(line, this.record(spawn("sh", ["-c", `exec ${line}`], { cwd: this.directory, env })));
  }

  async stopAgent(name: string): Promise<void> {
    const agent = this.agents.get(name);
    if (agent) await end(agent, "SIGTERM");
  }

  token(role: "admin" | "agent"): string {
    return readFileSync(join(this.data, `${role}.token`), "utf8").trim();
  }

  async newToken(name: string, role: string): Promise<string> {
    return (await this.call<{ token: string }>("/tokens", { name, role })).token;
  }

  async saveTarget(name: string, target: object): Promise<void> {
    await this.call(`/targets/${name}`, target, "PUT");
  }

  async countGrinds(): Promise<number> {
    return (await this.call<Page<Grind>>("/grinds")).items.length;
  }

  start(spec: SpecInput): Promise<Grind> {
    return this.call("/grinds", spec);
  }

  async grind(spec: SpecInput): Promise<Grind> {
    return this.finished((await this.start(spec)).id);
  }

  finished(id: number): Promise<Grind> {
    return this.ended(`/grinds/${id}`);
  }

  /** Waits for the grind, hunt or triage at this path. The test's own time limit ends the wait. */
  async ended<Reply extends Pick<Grind, "ended_at">>(path: string): Promise<Reply> {
    for (;;) {
      const reply = await this.call<Reply>(`${path}?wait=60`);
      if (reply.ended_at !== null) return reply;
    }
  }

  /** Shell code that holds run N back until `release(N)`, so that a test decides what the page has to show. */
  get gate(): string {
    return `until [ -e "${this.directory}/released-$GRINDER_RUN" ]; do sleep 0.05; done`;
  }

  release(...runs: number[]): void {
    for (const run of runs) writeFileSync(join(this.directory, `released-${run}`), "");
  }

  async close(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => end(agent, "SIGTERM")));
    if (this.coordinator) await end(this.coordinator, "SIGTERM");
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }

  async call<Reply>(path: string, body?: object, method = body ? "POST" : "GET"): Promise<Reply> {
    const reply = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { Authorization: `Bearer ${this.token("admin")}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (!reply.ok) throw new Error(`${path} answered ${reply.status}: ${await reply.text()}`);
    return (reply.status === 204 ? undefined : await reply.json()) as Reply;
  }

  private spawn(program: string, args: string[], env: NodeJS.ProcessEnv = {}): ChildProcess {
    const path = join(BIN_DIR, program);
    if (!existsSync(path)) throw new Error(`${path} is missing: build it, or set GRINDER_BIN_DIR`);
    return this.record(spawn(path, args, { env: { ...ENVIRONMENT, ...env }, stdio: ["ignore", "pipe", "pipe"] }));
  }

  private record(child: ChildProcess): ChildProcess {
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (chunk: Buffer) => (this.output += chunk.toString()));
    }
    return child;
  }
}

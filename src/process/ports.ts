import { readFile, readdir, readlink } from "node:fs/promises";
import { connect } from "node:net";
import { PORT_PROBE_TIMEOUT_MS } from "../limits.ts";
import { runSystem } from "./system.ts";

/** The listening TCP sockets of the machine at one moment. */
export interface Listeners {
  /** The same key means the same sockets, so their owners need not be looked up again. */
  key: string;
  /** Undefined for a process that we may not inspect. */
  portsOf(pid: number): Promise<number[] | undefined>;
}

/** Gives undefined where the system cannot be asked. */
export type ListenerSource = () => Promise<Listeners | undefined>;

/** Captures the port, in hex, and the inode of a row in the state LISTEN. */
const LISTENING_ROW = /:([\dA-F]{4}) [\dA-F]+:0000 0A(?: +\S+){5} +(\d+)/g;

export const procListeners: ListenerSource = async () => {
  const read = (file: string): Promise<string> => readFile(`/proc/net/${file}`, "latin1").catch(() => "");
  const rows = (await Promise.all([read("tcp"), read("tcp6")])).join("");
  if (!rows) return undefined;
  const portOfLink = new Map<string, number>();
  for (const [, port = "", inode = ""] of rows.matchAll(LISTENING_ROW)) {
    portOfLink.set(`socket:[${inode}]`, parseInt(port, 16));
  }
  return {
    key: [...portOfLink.keys()].join(),
    async portsOf(pid) {
      try {
        const fds = await readdir(`/proc/${pid}/fd`);
        const links = await Promise.all(fds.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => "")));
        return links.flatMap((link) => portOfLink.get(link) ?? []);
      } catch (error) {
        return (error as NodeJS.ErrnoException).code === "EACCES" ? undefined : [];
      }
    },
  };
};

export const lsofListeners: ListenerSource = async () => {
  // One field a line: "p<pid>" begins a process, and "n<address>:<port>" is one of its sockets.
  const fields = await runSystem("lsof", ["-nPw", "-iTCP", "-sTCP:LISTEN", "-Fpn"]);
  if (fields === undefined) return undefined;
  const portsOfPid = new Map<number, number[]>();
  let ports: number[] = [];
  for (const field of fields.split("\n")) {
    if (field.startsWith("p")) portsOfPid.set(Number(field.slice(1)), (ports = []));
    if (field.startsWith("n")) ports.push(Number(field.slice(field.lastIndexOf(":") + 1)));
  }
  return { key: fields, portsOf: (pid) => Promise.resolve(portsOfPid.get(pid) ?? []) };
};

export const systemListeners = process.platform === "linux" ? procListeners : lsofListeners;

/** Whether anything accepts connections on this port of loopback, over IPv4 or IPv6. */
export async function isPortOpen(port: number): Promise<boolean> {
  const accepts = (host: string): Promise<boolean> =>
    new Promise((resolve) => {
      const socket = connect({ host, port, timeout: PORT_PROBE_TIMEOUT_MS });
      const answer = (isOpen: boolean) => (): void => {
        socket.destroy();
        resolve(isOpen);
      };
      socket.on("connect", answer(true)).on("error", answer(false)).on("timeout", answer(false));
    });
  return (await Promise.all([accepts("127.0.0.1"), accepts("::1")])).includes(true);
}

// How a command reaches the coordinator that served this page.
import { formatCommand } from "./format";

type Place = Pick<URL, "origin" | "protocol" | "hostname">;

export const usesTls = ({ protocol }: Place) => protocol === "https:";

export const isLoopback = ({ hostname }: Place) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

export function serverOptions(place: Place): string {
  const trust = usesTls(place) ? ["--ca-file", "cert.pem"] : [];
  return formatCommand(["--server", place.origin, ...trust]);
}

export function accessOptions(place: Place, tokenFile: string): string {
  return `${serverOptions(place)} ${formatCommand(["--token-file", tokenFile])}`;
}

import { usesTls } from "../logic/access";

/** Goes with a command that has `serverOptions`. A browser cannot tell who else trusts the certificate. */
export function CertificateHint() {
  if (!usesTls(location)) return null;
  return (
    <span class="muted">
      {" "}
      Replace <code>cert.pem</code> with a copy of the coordinator’s certificate, or leave out <code>--ca-file</code> if
      the machine already trusts it.
    </span>
  );
}

"""Where scripts/dist leaves the static programs, and what their tests share."""

import os
import subprocess
from pathlib import Path

from farm import PATIENCE, ROOT

DIST = Path(os.environ.get("GRINDER_DIST_DIR", ROOT / "build/dist")).resolve()
EXAMPLE = ROOT / "docs/examples/byte-order"
# scripts/install-dist.sh puts it there.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
OLD_GLIBC = CACHE / "grinder/glibc-2.17/x86_64-conda-linux-gnu/sysroot"


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE).stdout


def serve_tls(farm, program=None):
    """Starts a coordinator for coordinator.example and 127.0.0.1, and gives the certificate of its authority."""
    ca, ca_key, cert, key = (farm.directory / name for name in ("ca.pem", "ca.key", "server.pem", "server.key"))
    new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]
    output_of(*new, "-subj", "/CN=Test authority", "-keyout", ca_key, "-out", ca)
    names = ["-subj", "/CN=coordinator.example", "-addext", "subjectAltName=DNS:coordinator.example,IP:127.0.0.1"]
    output_of(*new, *names, "-CA", ca, "-CAkey", ca_key, "-keyout", key, "-out", cert)
    farm.serve("--tls-cert", cert, "--tls-key", key, program=program)
    assert farm.url.startswith("https://")
    farm.env["GRINDER_CA_FILE"] = str(ca)
    return ca

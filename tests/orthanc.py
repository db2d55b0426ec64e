"""A real Orthanc that listens on loopback alone."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

# Orthanc 1.10 has no setting for its address and would listen on every interface.
ONLY_LOOPBACK = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netinet/in.h>
int bind(int fd, const struct sockaddr *to, socklen_t size) {
    int (*next)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "bind");
    if (to->sa_family == AF_INET6) return -1;
    if (to->sa_family != AF_INET) return next(fd, to, size);
    struct sockaddr_in local = *(const struct sockaddr_in *)to;
    local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return next(fd, (const struct sockaddr *)&local, size);
}
"""


@contextmanager
def running_orthanc(folder):
    """Yield an HTTP client of a fresh archive in `folder`."""
    program = shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")
    if not (program and shutil.which("cc")):
        pytest.skip("needs Orthanc and a C compiler (Debian: orthanc, gcc)")
    shim = folder / "loopback.so"
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", shim, "-ldl"]
    subprocess.run(compiler, input=ONLY_LOOPBACK, text=True, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"HttpPort": port, "RemoteAccessAllowed": False, "DicomServerEnabled": False}
    (folder / "orthanc.json").write_text(json.dumps(settings))
    server = subprocess.Popen(
        [program, "orthanc.json"], cwd=folder, env={**os.environ, "LD_PRELOAD": str(shim)}
    )
    try:
        assert _listening_addresses(server) == {("127.0.0.1", port)}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
            yield client
    finally:
        server.kill()
        server.wait()


def _listening_addresses(server):
    for _ in range(600):
        assert server.poll() is None, "Orthanc did not start"
        with suppress(psutil.NoSuchProcess):
            sockets = psutil.Process(server.pid).net_connections()
            if found := {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN}:
                return found
        time.sleep(0.1)
    return set()

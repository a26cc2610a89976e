"""An OpenSSH server on loopback, behind a link of 256 kbit/s and 150 ms each way."""

import asyncio
import logging
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


async def serve_slow_link(listener: socket.socket, port: int) -> None:
    """Passes bytes on at 256 kbit/s after 150 ms, with no limit on what may queue, as under bufferbloat."""

    async def forward_bytes(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        loop, drain_time = asyncio.get_running_loop(), 0.0
        while data := await reader.read(1024):
            drain_time = max(drain_time, loop.time()) + len(data) / 32_000
            loop.call_at(drain_time + 0.15, writer.write, data)
        loop.call_at(max(drain_time, loop.time()) + 0.16, writer.close)

    async def handle_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(
            forward_bytes(reader, server_writer), forward_bytes(server_reader, writer), return_exceptions=True
        )

    await (await asyncio.start_server(handle_connection, sock=listener)).serve_forever()


@contextmanager
def start_server(directory: Path) -> Iterator[list[str]]:
    """Run the server with new keys in `directory`, and yield the client's command, without the remote one."""
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", directory / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "Port": port,
        "ListenAddress": "127.0.0.1",
        "HostKey": directory / "host",
        "AuthorizedKeysFile": directory / "user.pub",
    }
    settings |= {"StrictModes": "no", "PasswordAuthentication": "no", "PidFile": "none"}
    (directory / "config").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=asyncio.run, args=[serve_slow_link(listener, port)], daemon=True).start()
    ssh = ["ssh", "-t", "-F", os.devnull, "-i", str(directory / "user"), "-p", str(listener.getsockname()[1])]
    ssh += ["-o", "StrictHostKeyChecking=no", "-o", f"UserKnownHostsFile={os.devnull}", "127.0.0.1"]
    logging.disable()  # Of writes to a link that was cut on purpose.
    with subprocess.Popen([shutil.which("sshd") or "/usr/sbin/sshd", "-D", "-f", directory / "config"]) as server:
        try:
            time.sleep(1)
            yield ssh
        finally:
            server.terminate()

"""Installs this platform's packages from a release's folder, and runs the main job with each.

Needs uv, pipx, Node, and `npm ci` in packaging. Everything goes into a temporary folder.
"""

import hashlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from package_assemble import PACKAGING, PLATFORMS, VERSION, Platform, read_json

Word = str | Path
TEA = "Steep it briefly."


def run(program: Word, *arguments: Word) -> str:
    # On Windows, `which` finds the `npm.cmd` that a plain `npm` does not.
    command = [shutil.which(program) or program, *arguments]
    return subprocess.check_output(command, encoding="utf-8", timeout=300)


@contextmanager
def project() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="a project ", dir=Path.cwd()))
    (folder / "tea.md").write_text(TEA)
    with chdir(folder):
        yield folder


def expect_tea(client: Path, server: list[Word], uri: str) -> None:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    remote = join([str(word) for word in server])
    assert TEA in run(client, "read", uri, "--remote", remote), remote


def main_job(*command: Word, client: Path, is_installed: bool = True) -> None:
    """From a folder to a registered server that answers."""
    with project():
        run(*command, "init")
        run(*command, "install", "claude-code")
        [entry] = read_json(Path(".mcp.json"))["mcpServers"].values()
        # From the cache of uvx or npx, `install` warns that its entry will not last.
        if is_installed:
            expect_tea(client, [entry["command"], *entry["args"]], "project:///tea.md")
        expect_tea(client, [*command, "serve"], "project:///tea.md")
    print("ok:", *command, flush=True)


def expect_licences(folder: Path) -> None:
    for name in ["LICENSE-MIT", "LICENSE-APACHE", "THIRD-PARTY-LICENSES", "vendor/*/LICENSE"]:
        assert any(folder.rglob(name)), f"{folder} lacks {name}"


def check_archive(dist: Path, platform: Platform) -> Path:
    folder = Path(f"resourcery-{VERSION}-{platform}").absolute()
    shutil.unpack_archive(dist / f"{folder.name}.{'zip' if platform.os == 'win32' else 'tar.gz'}")
    expect_licences(folder)
    binary = folder / platform.binary
    main_job(binary, client=binary)
    return binary


def check_wheel(dist: Path, platform: Platform, client: Path) -> None:
    [wheel] = dist.glob(platform.wheel)
    main_job("uvx", "--from", wheel, "resourcery", client=client, is_installed=False)
    run("pipx", "install", wheel)
    expect_licences(Path(os.environ["PIPX_HOME"]))
    main_job(Path(os.environ["PIPX_BIN_DIR"], platform.binary), client=client)


def start_npm_registry(dist: Path) -> str:
    """Serves the tarballs on loopback, so that npm itself has to choose the platform's."""

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

    server = ThreadingHTTPServer(("127.0.0.1", 0), Registry)
    url, pages = f"http://127.0.0.1:{server.server_port}", dict[str, bytes]()
    for tarball in dist.glob("*.tgz"):
        with tarfile.open(tarball) as archive:
            file = archive.extractfile("package/package.json")
            assert file
            package = json.load(file) | {"dist": {"tarball": f"{url}/{tarball.name}"}}
        assert "scripts" not in package
        index = {"dist-tags": {"latest": VERSION}, "versions": {VERSION: package}}
        pages[f"/{package['name']}"] = json.dumps(index | {"name": package["name"]}).encode()
        pages[f"/{tarball.name}"] = tarball.read_bytes()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return url


def check_npm(dist: Path, platform: Platform, client: Path) -> None:
    os.environ["npm_config_registry"] = start_npm_registry(dist)  # noqa: SIM112
    main_job("npx", "--yes", "resourcery", client=client, is_installed=False)

    prefix = Path("npm").absolute()
    run("npm", "install", "--global", "--no-audit", "--prefix", prefix, "resourcery")
    command = prefix / ("resourcery.cmd" if platform.os == "win32" else "bin/resourcery")
    main_job(command, client=client)
    [installed] = prefix.rglob("node_modules/resourcery-*")
    expect_licences(installed)

    assert subprocess.run([command, "--no-such-flag"], capture_output=True).returncode == 2
    if sys.platform != "win32":
        # The server stops in good order on the first, and is killed by the second.
        assert status_after(signal.SIGTERM, command) == 0
        assert status_after(signal.SIGHUP, command) == -signal.SIGHUP

    shutil.rmtree(installed)
    assert b"--include=optional" in subprocess.run([command], capture_output=True).stderr


def status_after(sent: signal.Signals, command: Path) -> int:
    with project():
        server = subprocess.Popen([command, "serve", ".", "--http", "0"], stderr=subprocess.PIPE)
        assert server.stderr and any(b"is waiting" in line for line in server.stderr)
        server.send_signal(sent)
        # The pipe closes only once the binary has ended too.
        server.communicate(timeout=30)
        return server.returncode


def check_bundle(dist: Path, platform: Platform, client: Path) -> None:
    bundle, folder = dist / f"resourcery-{VERSION}-{platform}.mcpb", Path("a bundle").absolute()
    # This drops the files' modes, as some versions of Claude Desktop do.
    shutil.unpack_archive(bundle, folder, "zip")
    expect_licences(folder)
    with project() as first, project() as second:
        entry = json.loads(run("node", PACKAGING / "bundle-command.mjs", folder, first, second))
        for chosen in first, second:
            expect_tea(client, [entry["command"], *entry["args"]], (chosen / "tea.md").as_uri())
    print("ok:", bundle.name, flush=True)


def main(dist: Path) -> None:
    for line in (dist / "SHA256SUMS").read_text().splitlines():
        digest, name = line.split()
        assert hashlib.sha256((dist / name).read_bytes()).hexdigest() == digest, name

    here = run("node", "--print", "`${process.platform}-${process.arch}`").strip()
    [platform] = (each for each in PLATFORMS if str(each) == here)
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with scratch as outside, chdir(Path(outside).resolve()):
        caches = ["XDG_CACHE_HOME", "UV_CACHE_DIR", "npm_config_cache"]
        for variable in [*caches, "PIPX_HOME", "PIPX_BIN_DIR", "PIPX_MAN_DIR"]:
            os.environ[variable] = str(Path(variable).absolute())
        client = check_archive(dist, platform)
        check_wheel(dist, platform, client)
        check_npm(dist, platform, client)
        check_bundle(dist, platform, client)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

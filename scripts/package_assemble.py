"""Makes the rest of a release from the wheels in a folder, so that each platform is built once."""

import argparse
import hashlib
import json
import shutil
import subprocess
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PACKAGING = ROOT / "packaging"
CARGO = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))
VERSION: str = CARGO["workspace"]["package"]["version"]
ABOUT = {"version": VERSION, "description": CARGO["package"]["description"]}
TERMS = {
    "license": CARGO["workspace"]["package"]["license"],
    "keywords": CARGO["package"]["keywords"],
}


@dataclass(frozen=True)
class Platform:
    """`os` and `cpu` are spelled as in Node."""

    os: str
    cpu: str
    wheel: str

    def __str__(self) -> str:
        return f"{self.os}-{self.cpu}"

    @property
    def binary(self) -> str:
        return "resourcery.exe" if self.os == "win32" else "resourcery"


PLATFORMS = [
    Platform("linux", "x64", "*manylinux*_x86_64.whl"),
    Platform("linux", "arm64", "*manylinux*_aarch64.whl"),
    Platform("darwin", "x64", "*macosx*_x86_64.whl"),
    Platform("darwin", "arm64", "*macosx*_arm64.whl"),
    Platform("win32", "x64", "*win_amd64.whl"),
]


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", "utf-8")


@dataclass(frozen=True)
class Release:
    dist: Path
    scratch: Path
    repository: str

    @property
    def server_name(self) -> str:
        return f"io.github.{self.repository}"

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}"

    def unpack(self, wheel: Path, platform: Platform) -> Path:
        """A folder with what every package has: the binary and the licences."""
        unpacked, contents = self.scratch / wheel.name, self.scratch / str(platform)
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(unpacked)
        [binary] = unpacked.glob(f"*.data/scripts/{platform.binary}")
        [licences] = unpacked.glob("*.dist-info/licenses")
        shutil.copytree(licences, contents / "licenses")
        binary.rename(contents / binary.name).chmod(0o755)
        return contents

    def stage(self, contents: Path, name: str) -> Path:
        return Path(shutil.copytree(contents, self.scratch / name))

    def archive(self, contents: Path, platform: Platform) -> None:
        name = f"resourcery-{VERSION}-{platform}"
        folder = self.stage(contents, name)
        if platform.os == "linux":
            shutil.copy(PACKAGING / "Containerfile", folder)
        kind = "zip" if platform.os == "win32" else "gztar"
        shutil.make_archive(
            str(self.dist / name), kind, self.scratch, name, owner="root", group="root"
        )

    def bundle(self, contents: Path, platform: Platform) -> None:
        name = f"resourcery-{VERSION}-{platform}.mcpb"
        folder = self.stage(contents, name)
        manifest = read_json(PACKAGING / "manifest.json") | ABOUT | TERMS
        manifest["server"]["entry_point"] = platform.binary
        manifest["compatibility"] = {"platforms": [platform.os]}
        write_json(folder / "manifest.json", manifest)
        # This checks the manifest against its schema too.
        mcpb = PACKAGING / "node_modules/.bin/mcpb"
        subprocess.check_call([mcpb, "pack", folder, self.dist / name])

    def npm_pack(self, folder: Path, package: dict[str, object]) -> None:
        repository = {"repository": {"type": "git", "url": f"git+{self.url}.git"}}
        write_json(folder / "package.json", package | ABOUT | TERMS | repository)
        command = ["npm", "pack", "--loglevel=error", f"--pack-destination={self.dist}"]
        subprocess.check_call(command, cwd=folder)

    def npm_binary(self, contents: Path, platform: Platform) -> None:
        name = f"resourcery-{platform}"
        package: dict[str, object] = {"name": name, "os": [platform.os], "cpu": [platform.cpu]}
        if platform.os == "linux":
            package["libc"] = ["glibc"]
        # Yarn would otherwise keep the binary in a zip file.
        self.npm_pack(self.stage(contents, name), package | {"preferUnplugged": True})

    def npm_launcher(self, platforms: list[Platform]) -> None:
        folder = self.stage(PACKAGING / "npm", "launcher")
        for licence in ROOT.glob("LICENSE-*"):
            shutil.copy(licence, folder)
        package = read_json(folder / "package.json")
        package["optionalDependencies"] = {f"resourcery-{each}": VERSION for each in platforms}
        package["mcpName"] = self.server_name
        self.npm_pack(folder, package)

    def server_json(self, wheel: Path) -> None:
        server = read_json(PACKAGING / "server.json") | ABOUT
        [package] = server.pop("packages")
        server["name"] = self.server_name
        server["repository"] = {"url": self.url, "source": "github"}
        # Python spells the version of a prerelease in its own way.
        versions = {"npm": VERSION, "pypi": wheel.name.split("-")[1]}
        server["packages"] = [
            {"registryType": registry, "version": version} | package
            for registry, version in versions.items()
        ]
        write_json(self.dist / "server.json", server)

    def checksums(self) -> None:
        files = sorted(file for file in self.dist.iterdir() if file.name != "SHA256SUMS")
        lines = [f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.name}\n" for f in files]
        (self.dist / "SHA256SUMS").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dist", type=Path, help="the folder with the wheels")
    parser.add_argument("repository", help="OWNER/NAME on GitHub")
    arguments = parser.parse_args()
    dist: Path = arguments.dist.resolve()
    wheels = {platform: wheel for platform in PLATFORMS for wheel in dist.glob(platform.wheel)}
    if not wheels or len(wheels) != len(list(dist.glob("*.whl"))):
        parser.error(f"{dist} must have wheels: at most one for each known platform, and no other")

    with tempfile.TemporaryDirectory() as scratch:
        release = Release(dist, Path(scratch), arguments.repository)
        for platform, wheel in wheels.items():
            contents = release.unpack(wheel, platform)
            release.archive(contents, platform)
            release.bundle(contents, platform)
            release.npm_binary(contents, platform)
        release.npm_launcher(list(wheels))
        release.server_json(wheel)
        release.checksums()


if __name__ == "__main__":
    main()

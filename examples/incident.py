"""Makes a copy of the shop on a bad day, with a git history, logs and orders.

Usage: python3 examples/incident.py FOLDER. docs/guides/logs.md finds out what went wrong.
"""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

SHOP = Path(__file__).parent / "shop"
OPENED = datetime(2024, 3, 4, 8, 0, tzinfo=UTC)
DEPLOYED = datetime(2024, 3, 4, 14, 2, tzinfo=UTC)
CLOSED = datetime(2024, 3, 4, 15, 0, tzinfo=UTC)

CONFIG = """\
[sources.logs]
kind = "logs"
streams = { app = "logs/app.log", deploys = "logs/deploys.log" }
timezone = "UTC"

[sources.db]
kind = "sql"
url = "sqlite:shop.db"
hide = ["users.password_hash"]

[sources.git]
kind = "git"
path = "."
"""

PAYMENT = '''\
"""Charging a card."""

TIMEOUT_SECONDS = {}
'''

TRACE = """\
Traceback (most recent call last):
  File "src/api/payment.py", line 9, in charge
TimeoutError: no answer within TIMEOUT_SECONDS"""


def write_history(folder: Path) -> None:
    def commit(date: str, subject: str, path: str, text: str) -> None:
        (folder / path).write_text(text, newline="\n")
        # The same commits on every machine, whatever its own git settings.
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{role}_NAME"], env[f"GIT_{role}_EMAIL"] = "Tea Shop", "shop@example.com"
            env[f"GIT_{role}_DATE"] = date
        for arguments in (["add", path], ["commit", "-qm", subject]):
            subprocess.run(["git", *arguments], cwd=folder, env=env, check=True)

    (folder / "src/api").mkdir(parents=True)
    subprocess.run(["git", "init", "-qb", "main", "--object-format=sha1"], cwd=folder, check=True)
    commit("2024-01-10T09:00:00Z", "Take payments", "src/api/payment.py", PAYMENT.format(30))
    commit("2024-03-01T10:00:00Z", "Describe the shop", "README.md", "# Tea Shop\n")
    commit("2024-03-04T13:40:00Z", "Tidy up the settings", "src/api/payment.py", PAYMENT.format(3))
    commit("2024-03-04T13:55:00Z", "Mention matcha", "README.md", "# Tea Shop\n\nWith matcha.\n")


def write_day(folder: Path) -> None:
    chance, lines, orders = random.Random(1), [], []
    time, order = OPENED, 2000
    while (time := time + timedelta(seconds=1 + int(chance.random() * 20))) < CLOSED:
        stamp, user, luck = f"{time:%Y-%m-%dT%H:%M:%SZ}", 121 + order % 4, chance.random()
        if luck > 0.4:
            lines.append(f"{stamp} INFO  served /products in {int(luck * 40)} ms")
            continue
        order, took = order + 1, int(400 + chance.random() * 3000)
        has_failed = time > DEPLOYED and took > 3000
        orders.append((order, user, "unpaid" if has_failed else "paid", 8 + order % 40, stamp))
        if has_failed:
            lines.append(f"{stamp} ERROR checkout failed order={order}\n{TRACE}")
        elif took > 3000:
            lines.append(f"{stamp} WARN  the payment provider took {took} ms order={order}")
        else:
            lines.append(f"{stamp} INFO  checkout paid order={order}")
    (folder / "logs").mkdir()
    (folder / "logs/app.log").write_text("\n".join(lines) + "\n", newline="\n")
    deploy = f'{{"time":"{DEPLOYED:%Y-%m-%dT%H:%M:%SZ}","level":"notice","msg":"deployed main"}}\n'
    (folder / "logs/deploys.log").write_text(deploy, newline="\n")
    shutil.copy(SHOP / "shop.db", folder)
    with sqlite3.connect(folder / "shop.db") as database:
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", orders)


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("Give the name of a new folder.")
    target = Path(sys.argv[1])
    write_history(target)
    write_day(target)
    (target / "resourcery.toml").write_text(CONFIG)

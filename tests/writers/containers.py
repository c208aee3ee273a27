"""Writes archives or mail into the current folder, with the programs that people use."""

import io
import mailbox
import subprocess
import sys
import tempfile
from email.message import EmailMessage
from pathlib import Path

import openpyxl

SALES = "region,total\nnorth,10\nsouth,5\nnorth,7\n"

COMMANDS = """
zip -qry $out/a.zip .
zip -qr -Z bzip2 $out/bzip2.zip .
zip -qr -fz $out/zip64.zip .
zip -qr - . | cat > $out/streamed.zip
(printf '\\177ELF\\0\\0'; cat $out/a.zip) > $out/prefixed.zip
zip -q -P secret $out/locked.zip sales.csv
tar -cf $out/gnu.tar .
tar --format=pax -czf $out/pax.tar.gz .
for suffix in xz bz2 zst; do tar -caf $out/a.tar.$suffix .; done
gzip -c sales.csv > $out/sales.csv.gz
bzip2 -c sales.csv > $out/sales.csv.bz2
xz -c sales.csv > $out/sales.csv.xz
zstd -qc sales.csv > $out/sales.csv.zst
git init -q . && git add . && tree=$(git write-tree)
commit=$(git -c user.name=Test -c user.email=test@example.com commit-tree -m Files $tree)
git archive -o $out/git.zip $commit && git archive -o $out/git.tar $commit
touch $(printf 'S\\201d.txt') && LC_ALL=C zip -q -UN=No $out/dos.zip S?d.txt
truncate -s 1M holes && echo end >> holes
for format in gnu pax; do tar --format=$format -Scf $out/sparse-$format.tar holes; done
"""


def archives():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / ("long" * 40)).mkdir()
        (root / ("long" * 40) / "größer.csv").write_text(SALES + "\n" * 1000)
        (root / "sales.csv").write_text(SALES)
        (root / "link").symlink_to("sales.csv")
        script = f'out="$1"\n{COMMANDS}'
        subprocess.run(["bash", "-ec", script, "bash", Path.cwd()], cwd=root, check=True)


def message(subject):
    one = EmailMessage()
    one["From"], one["To"], one["Subject"] = "sales@example.com", "buying@example.org", subject
    return one


def mail():
    book, prices = openpyxl.Workbook(), io.BytesIO()
    for row in [("tea", "price"), ("Sencha", 8.5), ("Matcha", 12)]:
        book.active.append(row)
    book.save(prices)

    forwarded = message("見積もり")
    forwarded.set_content("抹茶は来週届きます。", charset="iso-2022-jp")
    forwarded.add_attachment(SALES, subtype="csv", filename="sales.csv")
    offer = message("Größeres Angebot 茶")
    offer.set_content("View this mail in your browser.")
    table = "<table><tr><th>Tea<th>Price<tr><td>Sencha<td>8.50</table>"
    offer.add_alternative(f"<style>p {{ color: red }}</style><p>Our prices:{table}", subtype="html")
    offer.add_attachment(
        prices.getvalue(), "application", "octet-stream", filename="Preise für 2024.xlsx"
    )
    offer.add_attachment("Süd", charset="latin-1", cte="quoted-printable", filename="latin.txt")
    offer.add_attachment(forwarded)
    Path("offer.eml").write_bytes(offer.as_bytes())

    reply = message("Re: Angebot")
    reply.set_content("Agreed.\n\nFrom Monday on\n")
    inbox = mailbox.mbox("inbox.mbox")
    inbox.add(offer)
    inbox.add(reply)
    inbox.close()


globals()[sys.argv[1]]()

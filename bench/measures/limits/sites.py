"""Limits on the copy of a documentation site, which a mock server on loopback serves."""

from collections.abc import Callable

from bench.fixtures import MIB
from bench.measures.limits.case import LONG_WORK_SECONDS, Attempt, Case, command_attempt
from bench.measures.limits.upstream import fetch_attempt, with_mock
from bench.mock_server import Answer, response, site

SITE = "[sources.site]\nkind = 'site'\nurl = '{url}/'\n"
SMALL_SITE = site(str, 6)


def copy_attempt(answer: Answer, keys: str = "") -> Attempt:
    """The `search` command waits for the whole site."""
    return with_mock(
        answer, lambda url: command_attempt(["search", "tea"], SITE.format(url=url) + keys)
    )


def with_sitemap(make: Callable[[], str]) -> Answer:
    return lambda path: response(make().encode()) if path == "/sitemap.xml" else SMALL_SITE(path)


def sitemap(root: str, entry: str, name: str, count: int) -> str:
    entries = (f"<{entry}><loc>/{name.format(n)}</loc></{entry}>" for n in range(count))
    return f"<{root}>{''.join(entries)}</{root}>"


def stalling(path: str) -> bytes:
    return b"" if path == "/5.html" else SMALL_SITE(path)


CASES = [
    Case("`max_pages`", "limit of 5 pages", copy_attempt(SMALL_SITE, "max_pages = 5")),
    Case("A page of a site", "16 MiB", copy_attempt(site(lambda _: "x" * 16 * MIB, 1))),
    Case(
        "Addresses of a site",
        "5,000",
        copy_attempt(
            with_sitemap(lambda: sitemap("urlset", "url", "gone{}.html", 5001)), "max_pages = 100"
        ),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Sitemaps",
        "200",
        copy_attempt(with_sitemap(lambda: sitemap("sitemapindex", "sitemap", "{}.xml", 210))),
    ),
    Case("A sitemap", "50 MiB", copy_attempt(with_sitemap(lambda: " " * (50 * MIB + 1)))),
    Case(
        "The wait for a site",
        "still being fetched",
        fetch_attempt("site:///", stalling, SITE),
        wait=5,
    ),
]

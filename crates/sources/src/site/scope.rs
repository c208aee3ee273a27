//! Which addresses are pages of a site, and the path that each has in the source.

use resourcery_core::{Error, Globs, Limits, Result, uri_data, uri_text};
use url::Url;

const MAX_ADDRESS_BYTES: usize = 2000;
const HTML_ENDINGS: [&str; 7] = [".html", ".htm", ".xhtml", ".php", ".asp", ".aspx", ".jsp"];
const MARKDOWN_ENDINGS: [&str; 3] = [".md", ".mdx", ".markdown"];
/// Files that are not worth a request. A full table of types would also pass by pages such as
/// `next.js` and `numpy.dot`.
const FILE_ENDINGS: &str = ".7z .atom .avif .bz2 .css .csv .deb .dmg .docx .epub .exe .gif .gz .ico \
    .inv .ipynb .jar .jpeg .jpg .json .mov .mp3 .mp4 .msi .pdf .png .pptx .py .rpm .rss .rst .sh .svg \
    .tar .tgz .toml .ttf .txt .wasm .wav .webm .webp .whl .woff .woff2 .xlsx .xml .xz .yaml .yml .zip .zst";

pub(super) struct Scope {
    /// `url`, as it was written.
    pub(super) start: Url,
    /// The folder that all pages are in, with a final slash.
    pub(super) root: Url,
    exclude: Globs,
}

fn strip_ending<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    let (stem, ending) = name.split_at(name.rfind('.')?);
    endings.iter().any(|known| known.eq_ignore_ascii_case(ending)).then_some(stem)
}

pub(super) fn is_markdown(url: &Url) -> bool {
    strip_ending(url.path(), &MARKDOWN_ENDINGS).is_some()
}

/// Whether `name` cannot be that of a folder.
pub(super) fn names_page(name: &str) -> bool {
    let has = |endings: &[&str]| strip_ending(name, endings).is_some();
    has(&MARKDOWN_ENDINGS) || has(&HTML_ENDINGS) || name.contains(".md:")
}

/// What is equal for `guide.md` and `guide/index.md`, which a list and a link may call one page.
pub(super) fn stem(path: &str) -> &str {
    path.strip_suffix("/index.md").or(path.strip_suffix(".md")).unwrap_or(path)
}

/// `guide.md` for `guide`, `guide.html` and `guide.html.md`. `None` for a file that is no page.
fn page_name(name: &str) -> Option<String> {
    let bare = strip_ending(name, &MARKDOWN_ENDINGS).unwrap_or(name);
    let stem = strip_ending(bare, &HTML_ENDINGS).unwrap_or(bare);
    let ending = name.rfind('.').map(|dot| name[dot..].to_ascii_lowercase());
    let is_file = ending.is_some_and(|ending| FILE_ENDINGS.split(' ').any(|known| known == ending));
    (!is_file).then(|| format!("{stem}.md"))
}

/// Whether the page at `path` shows source code or is a generated index. A crawl passes those by.
pub(super) fn is_auxiliary(path: &str) -> bool {
    path.ends_with(".rs.md") && (path.starts_with("src/") || path.contains("/src/"))
        || path.split('/').any(|name| {
            ["_modules", "_sources", "_static", "genindex", "py-modindex"]
                .contains(&name.trim_end_matches(".md"))
                || name.starts_with("genindex-")
        })
}

impl Scope {
    pub(super) fn new(url: &str, exclude: &[String]) -> Result<Self> {
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        let mut start = Url::parse(url.trim()).ok().filter(is_web).ok_or_else(|| {
            Error::invalid("`url` must be a whole address that starts with https:// or http://")
        })?;
        if start.query().is_some() || start.password().is_some() || !start.username().is_empty() {
            return Err(Error::invalid(
                "`url` cannot have a query or a login; give the site's folder, as in https://example.com/docs/",
            ));
        }
        start.set_fragment(None);
        let name = start.path().rsplit('/').next().unwrap_or_default();
        let is_folder = page_name(name).is_some_and(|page| page == format!("{name}.md"));
        let mut root = start.clone();
        root.set_path(&match is_folder && !name.is_empty() {
            true => format!("{}/", start.path()),
            false => start.path()[..start.path().len() - name.len()].to_owned(),
        });
        let exclude = Globs::anywhere(exclude.iter().map(String::as_str))
            .map_err(|error| Error::invalid(format!("`exclude`: {error}")))?;
        Ok(Self { start, root, exclude })
    }

    /// Whether `url` is on the site's server, by http or https.
    pub(super) fn has_host(&self, url: &Url) -> bool {
        matches!(url.scheme(), "http" | "https")
            && (url.host(), url.port()) == (self.root.host(), self.root.port())
    }

    /// The decoded segments of `url` below the root, or `None` if it is elsewhere.
    fn segments(&self, url: &Url) -> Option<Vec<String>> {
        let mut segments = url.path_segments().filter(|_| self.has_host(url))?.map(uri_text);
        let mut above = self.root.path_segments()?.filter(|name| !name.is_empty());
        let is_below = above.all(|name| segments.next() == Some(uri_text(name)));
        // A server may decode `..%2F`, and then serve something outside the root.
        let is_plain = |name: &String| {
            !name.contains(['/', '\\']) && !name.contains(char::is_control) && name != ".."
        };
        let segments = Vec::from_iter(segments);
        (is_below && segments.iter().all(is_plain)).then_some(segments)
    }

    pub(super) fn contains(&self, url: &Url) -> bool {
        self.segments(url).is_some()
    }

    /// The path of the page at `url`, such as `guide/index.md`. `None` if it is outside the root,
    /// excluded, or no page.
    pub(super) fn path(&self, url: &Url) -> Option<String> {
        let mut segments =
            self.segments(url).filter(|_| url.as_str().len() <= MAX_ADDRESS_BYTES)?;
        let name = segments.pop().filter(|name| !name.is_empty());
        let mut name = page_name(name.as_deref().unwrap_or("index"))?;
        if let Some(query) = url.query() {
            name.insert_str(name.len() - ".md".len(), &format!("?{}", query.replace('/', "%2F")));
        }
        segments.retain(|name| !name.is_empty());
        segments.push(name);
        let path = Some(segments.join("/")).filter(|_| segments.len() <= Limits::MAX_DEPTH);
        path.filter(|path| !self.exclude.matches(path))
    }

    /// The address that `segments` would have if they were typed after the root.
    pub(super) fn address(&self, segments: &[String]) -> Option<Url> {
        let is_name = |name: &String| !matches!(name.as_str(), "" | "." | "..");
        let names = Vec::from_iter(segments.iter().map(|name| uri_data(name)));
        self.root.join(&names.join("/")).ok().filter(|_| segments.iter().all(is_name))
    }

    /// The addresses that the page at `path` may have, the likeliest first.
    pub(super) fn guesses(&self, path: &str) -> Vec<Url> {
        let stem = path.strip_suffix(".md").unwrap_or(path);
        let stem = Vec::from_iter(stem.split('/').map(uri_data)).join("/");
        let addresses = match stem.strip_suffix("index").filter(|it| !it.ends_with(|c| c != '/')) {
            Some(folder) => vec![folder.to_owned(), format!("{stem}.html"), format!("{stem}.md")],
            None => [".html", "", "/", ".md"].map(|ending| format!("{stem}{ending}")).into(),
        };
        addresses.iter().flat_map(|address| self.root.join(address)).collect()
    }

    /// What is equal for all spellings of one address.
    pub(super) fn key(&self, url: &Url) -> String {
        let path = uri_text(url.path());
        let path = path.strip_suffix("index.html").filter(|it| it.ends_with('/')).unwrap_or(&path);
        let root = uri_text(self.root.path());
        let path = if root.strip_suffix('/') == Some(path) { &root } else { path };
        format!("{path}?{}", url.query().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn scope(url: &str) -> Scope {
        Scope::new(url, &["old".to_owned()]).unwrap()
    }

    #[test]
    fn an_address_below_the_root_has_a_path() {
        for url in ["docs", "docs/", "docs/index.html", "docs/llms.txt", "docs/intro.md#top"] {
            assert_eq!(scope(&format!("http://a.test/{url}")).root.path(), "/docs/", "{url}");
        }
        assert_eq!(scope("http://a.test/3.123").root.path(), "/3.123/");
        let scope = scope("http://a.test/docs");
        for (address, path) in [
            ("http://a.test/docs", Some("index.md")),
            ("https://A.test/docs/index.html#a", Some("index.md")),
            ("a/", Some("a/index.md")),
            ("a/index.html.md", Some("a/index.md")),
            ("a//b.HTM", Some("a/b.md")),
            ("struct.Kettle.html", Some("struct.Kettle.md")),
            ("caf%C3%A9%20noir", Some("café noir.md")),
            ("view.php?id=a/b", Some("view?id=a%2Fb.md")),
            ("numpy.dot", Some("numpy.dot.md")),
            ("logo.PNG", None),
            ("old/a.html", None),
            ("..%2Fa.html", None),
            ("%2e%2e/a.html", None),
            ("/docs2/a.html", None),
            ("http://a.test:81/docs/", None),
            ("http://b.test/docs/", None),
            ("ftp://a.test/docs/", None),
        ] {
            assert_eq!(
                scope.path(&scope.root.join(address).unwrap()).as_deref(),
                path,
                "{address}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_path_is_plain_and_its_guesses_stay_below_the_root(
            link in r"(\.|/|%2e|%2F|%5c|%00|\\|a|é|:|#|index|\.html|\.md){0,8}"
        ) {
            let scope = scope("http://a.test/docs/");
            if let Some(path) = scope.root.join(&link).ok().and_then(|url| scope.path(&url)) {
                prop_assert!(path.split('/').all(|name| !["", ".", ".."].contains(&name)), "{path}");
                let guesses = scope.guesses(&path);
                prop_assert!(guesses.iter().any(|url| scope.path(url).as_ref() == Some(&path)), "{path}");
            }
        }
    }
}

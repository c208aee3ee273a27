//! Follows each page as a reader would, in a shell.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::page::{Example, Page, files_below};
use super::{examples_to_run, is_as_shown, manual};
use crate::harness::*;

/// The server that the pages call their reader's own. [`website`] stands in for it.
const HOST: &str = "shop.example.com";

/// A history for the shop, with a tag and a change that is not committed.
const HISTORY: &str = "git init -q && git config user.name Shop \
    && git config user.email shop@example.com && git add . && git commit -qm 'Open the shop' \
    && echo >>settings.json && git commit -qam Tidy && git tag v1 && echo >>settings.json";

fn website() -> Upstream {
    let articles = json!([
        { "id": 7, "tag": "green", "title": "How to brew Sencha" },
        { "id": 8, "tag": "green", "title": "Matcha at home" },
        { "id": 9, "tag": "black", "title": "Assam with milk" },
    ]);
    let json = |value: &Value| answer(200, "Content-Type: application/json\n", value.to_string());
    let html = |main: &str| {
        let page = format!("<!doctype html><nav>Menu</nav><main>{main}</main>");
        answer(200, "Content-Type: text/html\n", page)
    };
    Upstream::start(move |asked| match asked.target.as_str() {
        "/v1/articles" => json(&articles),
        "/v1/articles/7" => json(&articles[0]),
        "/help/" => html("<h1>Help</h1><a href='kettles.html'>Kettles</a>"),
        "/help/kettles.html" => html("<h1>Kettles</h1><p>Descale a kettle with vinegar."),
        _ => answer(404, "", ""),
    })
}

/// One reader's terminal.
struct Reader {
    page: PathBuf,
    folder: PathBuf,
    variables: Vec<(String, String)>,
    /// What the page's last `serve --http` started.
    server: Option<Listening>,
    website: Upstream,
    scratch: Scratch,
}

impl Reader {
    fn follow(page: &Page) {
        let mut reader = Self::in_the_shop(page);
        for example in examples_to_run(page) {
            match example {
                Example::Uri(uri) => reader.read(&uri),
                Example::Block { file: Some(file), text, .. } => reader.append(&file, &text),
                Example::Block { language, text, .. } if language == "sh" => {
                    text.lines().for_each(|line| reader.enter(line, None));
                }
                Example::Block { language, text, .. } if language == "console" => {
                    for step in text.strip_prefix("$ ").unwrap().split("\n$ ") {
                        let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
                        reader.enter(line, Some(shown));
                    }
                }
                Example::Block { .. } => {}
            }
        }
    }

    fn in_the_shop(page: &Page) -> Self {
        let scratch = Scratch::new();
        for name in ["shop", "team", "incident.py", "notes.py"] {
            copy(&repository().join("examples").join(name), &scratch, &format!("examples/{name}"));
        }
        let binary = Path::new(env!("CARGO_BIN_EXE_resourcery")).parent().unwrap();
        let fastmcp = repository().join("target/tools/fastmcp/bin");
        let path = std::env::var("PATH").unwrap();
        let variables = [
            ("PATH", format!("{}:{path}:{}", binary.display(), fastmcp.display())),
            ("HOME", scratch.path("").display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
            ("AWS_EC2_METADATA_DISABLED", "true".to_owned()),
        ];
        let reader = Self {
            page: page.path.clone(),
            folder: scratch.path("examples/shop"),
            variables: variables.map(|(name, value)| (name.to_owned(), value)).into(),
            server: None,
            website: website(),
            scratch,
        };
        Run::of(&mut reader.shell(HISTORY)).ok();
        reader
    }

    /// `text`, with the addresses of this test's servers in place of the page's.
    fn localize(&self, text: &str) -> String {
        let url = &self.website.url;
        let text = text.replace(&format!("https://{HOST}"), url);
        let text = text.replace(HOST, url.trim_start_matches("http://"));
        match &self.server {
            Some(server) => text.replace("http://127.0.0.1:8080/mcp", &server.url),
            None => text,
        }
    }

    fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &self.localize(line)]).current_dir(&self.folder).stdin(Stdio::null());
        command.env_clear().envs(self.variables.clone());
        command
    }

    fn append(&self, file: &str, text: &str) {
        let path = self.folder.join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
        file.write_all(self.localize(text).as_bytes()).unwrap();
    }

    fn read(&self, uri: &str) {
        let run = Run::of(self.shell("resourcery read \"$URI\"").env("URI", self.localize(uri)));
        assert_eq!(run.code, 0, "{:?}: {uri}\n{}", self.page, run.err);
        let is_empty = ["", "[]"].contains(&run.out.trim()) || run.out.contains(r#""hits":[]"#);
        // The shop's logs are old.
        assert!(!is_empty || uri.contains("since=15m"), "{:?}: {uri} is empty", self.page);
    }

    /// Runs one line. If the page shows what it prints, that is its output and then its notices.
    fn enter(&mut self, line: &str, shown: Option<&str>) {
        if let Some(folder) = line.strip_prefix("cd ") {
            self.folder.push(folder);
        } else if let Some(pairs) = line.strip_prefix("export ") {
            let pairs = pairs.split(' ').map(|pair| pair.split_once('=').unwrap());
            self.variables.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
        } else if line.contains("--http") {
            let line = line.trim_end_matches('&').replace("8080", "0");
            self.server = Some(Listening::start(self.shell(&format!("exec {line}"))));
        } else if line.starts_with("resourcery watch") {
            let mut command = self.shell(&format!("exec {line}"));
            command.stdout(Stdio::piped());
            let mut watch = Process::start(command);
            assert!(Lines::of(watch.child.stdout.take().unwrap()).next().is_some(), "{line}");
        } else {
            if line.starts_with("resourcery init") {
                self.go_to_own_project();
            }
            let run = Run::of(&mut self.shell(line));
            let printed = tidy(&format!("{}\n{}", run.out.trim_end(), run.err));
            let code = i32::from(shown.is_some_and(|shown| shown.starts_with("error:")));
            assert!(
                run.code == code && shown.is_none_or(|shown| is_as_shown(&printed, &tidy(shown))),
                "{:?}: `{line}` exited with {}, and printed:\n{printed}",
                self.page,
                run.code
            );
        }
    }

    /// `init` is for a project that has no config yet.
    fn go_to_own_project(&mut self) {
        copy(&repository().join("examples/shop"), &self.scratch, "project");
        self.scratch.remove("project/resourcery.toml");
        self.folder = self.scratch.path("project");
    }
}

/// Copies a file or a folder.
fn copy(from: &Path, scratch: &Scratch, to: &str) {
    if from.is_file() {
        return scratch.write(to, std::fs::read(from).unwrap());
    }
    for file in files_below(from) {
        copy(&file, scratch, &format!("{to}/{}", file.strip_prefix(from).unwrap().display()));
    }
}

/// `text` without the spaces that a page cannot show.
fn tidy(text: &str) -> String {
    Vec::from_iter(text.trim().lines().map(str::trim_end)).join("\n")
}

fn follow_pages(in_reference: bool) {
    let is_in_reference = |page: &Page| page.path.parent().unwrap().ends_with("reference");
    let pages = manual();
    pages.iter().filter(|page| is_in_reference(page) == in_reference).for_each(Reader::follow);
}

#[test]
#[ignore = "needs a shell, git, Python and FastMCP"]
fn the_readme_the_tutorial_and_the_guides_work_as_shown() {
    follow_pages(false);
}

#[test]
#[ignore = "needs a shell and git"]
fn the_reference_works_as_shown() {
    follow_pages(true);
}

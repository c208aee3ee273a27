//! The languages, a row each, and which one a file is in.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::Regex;

use crate::limits::{self, Refusal};
use crate::prepare::{Prepare, Prepared};
use crate::query::Query;
use crate::tree::Tree;
use crate::{Parsed, outline};

pub struct Language {
    name: &'static str,
    extensions: &'static [&'static str],
    /// What a `#!` line may name, without a version.
    interpreters: &'static [&'static str],
    pub(crate) grammar: fn() -> tree_sitter::Language,
    pub(crate) queries: &'static [&'static str],
    prepare: Option<Prepare>,
    /// Statements that are parsed after the file, if the grammar allows any there. They finish what
    /// a broken file leaves open, so that the parser resolves it step by step: see `nesting`.
    epilogue: &'static str,
}

const LANGUAGES: &[Language] = &[
    #[cfg(feature = "rust")]
    Language {
        name: "Rust",
        extensions: &["rs"],
        interpreters: &["rust-script"],
        grammar: || tree_sitter_rust::LANGUAGE.into(),
        queries: &[include_str!("../queries/rust.scm")],
        prepare: Some(crate::prepare::rust::simplify),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "go")]
    Language {
        name: "Go",
        extensions: &["go"],
        interpreters: &[],
        grammar: || tree_sitter_go::LANGUAGE.into(),
        queries: &[include_str!("../queries/go.scm")],
        prepare: Some(crate::prepare::nesting::refuse_brackets),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "python")]
    Language {
        name: "Python",
        extensions: &["py", "pyi", "pyw"],
        interpreters: &["python", "pypy"],
        grammar: || tree_sitter_python::LANGUAGE.into(),
        queries: &[include_str!("../queries/python.scm")],
        prepare: Some(crate::prepare::python::simplify),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "javascript")]
    Language {
        name: "JavaScript",
        extensions: &["js", "jsx", "mjs", "cjs"],
        interpreters: &["node", "nodejs"],
        grammar: || tree_sitter_javascript::LANGUAGE.into(),
        queries: &[
            include_str!("../queries/ecmascript.scm"),
            include_str!("../queries/javascript.scm"),
        ],
        prepare: Some(crate::prepare::nesting::refuse_brackets),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "typescript")]
    Language {
        name: "TypeScript",
        extensions: &["ts", "mts", "cts"],
        interpreters: &["bun", "deno", "ts-node", "tsx"],
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        queries: &[
            include_str!("../queries/ecmascript.scm"),
            include_str!("../queries/typescript.scm"),
        ],
        prepare: Some(crate::prepare::nesting::refuse_brackets),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "typescript")]
    Language {
        name: "TSX",
        extensions: &["tsx"],
        interpreters: &[],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        queries: &[
            include_str!("../queries/ecmascript.scm"),
            include_str!("../queries/typescript.scm"),
        ],
        prepare: Some(crate::prepare::nesting::refuse_brackets),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "java")]
    Language {
        name: "Java",
        extensions: &["java"],
        interpreters: &[],
        grammar: || tree_sitter_java::LANGUAGE.into(),
        queries: &[include_str!("../queries/java.scm")],
        prepare: Some(crate::prepare::nesting::refuse_chains),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "c")]
    Language {
        name: "C",
        extensions: &["c", "h"],
        interpreters: &[],
        grammar: || tree_sitter_c::LANGUAGE.into(),
        queries: &[include_str!("../queries/c.scm")],
        prepare: Some(crate::prepare::c::preprocess),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "cpp")]
    Language {
        name: "C++",
        extensions: &[
            "cc", "cpp", "cxx", "c++", "C", "h", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tcc",
        ],
        interpreters: &[],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        queries: &[include_str!("../queries/c.scm"), include_str!("../queries/cpp.scm")],
        prepare: Some(crate::prepare::c::preprocess),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "csharp")]
    Language {
        name: "C#",
        extensions: &["cs", "csx"],
        interpreters: &[],
        grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
        queries: &[include_str!("../queries/csharp.scm")],
        prepare: Some(crate::prepare::c::resolve_conditionals),
        epilogue: "",
    },
    #[cfg(feature = "ruby")]
    Language {
        name: "Ruby",
        extensions: &["rb", "rake", "gemspec", "ru"],
        interpreters: &["ruby"],
        grammar: || tree_sitter_ruby::LANGUAGE.into(),
        queries: &[include_str!("../queries/ruby.scm")],
        prepare: Some(crate::prepare::ruby::remove_heredocs),
        epilogue: "\nx;\nx;\n",
    },
    #[cfg(feature = "php")]
    Language {
        name: "PHP",
        extensions: &["php", "phtml"],
        interpreters: &["php"],
        grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
        queries: &[include_str!("../queries/php.scm")],
        prepare: None,
        epilogue: "\nx;\nx;\n",
    },
];

/// What only C++ has at the start of a line. Not `extern "C"`, which C's headers have too.
static CPP_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx-u) ^ [\ \t]* (?:
        namespace \s+ [\w:]* \s* \{ | template \s* <
        | class \s+ \w[\w\ ]* \s* [:;{] | using \s+ [\w:\ ]+ [=;]
        | (?:public|protected|private): | \#\s*include \s* <\w+>
        | [\w\ ]* \b (?: std:: | constexpr \s | enum \s class \s ) )";
    Regex::new(pattern).expect("the pattern is valid")
});

impl Language {
    /// By file name, and by the first bytes for `#!` lines and for `.h` (C or C++). A header
    /// may start with a long comment, so the more of it the better.
    pub fn of(name: &str, head: &[u8]) -> Option<&'static Language> {
        let extension = match name.rsplit('/').next()? {
            "Gemfile" | "Rakefile" => "rb",
            file => file.rsplit_once('.').map_or("", |(_, extension)| extension),
        };
        // Only `.C`, which is C++, differs from its lower case.
        let extension = if extension == "C" { extension } else { &extension.to_ascii_lowercase() };
        let mut claimants = LANGUAGES.iter().filter(|it| it.extensions.contains(&extension));
        match (claimants.next(), claimants.next()) {
            (Some(_), Some(cpp)) if CPP_LINE.is_match(head) => Some(cpp),
            // Qt keeps translations in `.ts` files.
            (Some(_), _) if head.starts_with(b"<?xml") && extension == "ts" => None,
            (Some(language), _) => Some(language),
            (None, _) => Self::of_script(head),
        }
    }

    fn of_script(head: &[u8]) -> Option<&'static Language> {
        let line = head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
        str::from_utf8(line).ok()?.split_whitespace().find_map(|word| {
            let program = word.rsplit('/').next()?.trim_end_matches(|c: char| !c.is_alphabetic());
            LANGUAGES.iter().find(|it| it.interpreters.contains(&program))
        })
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn all() -> &'static [Language] {
        LANGUAGES
    }

    /// `should_stop` is polled during parsing and querying.
    pub fn parse(&self, text: &str, should_stop: &dyn Fn() -> bool) -> Result<Parsed, Refusal> {
        limits::admit(text)?;
        let cancel = limits::Cancel::new(should_stop);
        let prepared = Prepared::new(text, self.prepare, self.epilogue)?;
        let mut tree = Tree::parse(&(self.grammar)(), text, &prepared.bytes, &cancel)?;
        self.query().mark(&mut tree, &cancel)?;
        outline::read(&tree, prepared.hidden_identifiers, &cancel)
    }

    fn query(&self) -> &'static Query {
        static COMPILED: [OnceLock<Query>; LANGUAGES.len()] = [const { OnceLock::new() }; _];
        let row = LANGUAGES.iter().position(|it| it == self).expect("every language is a row");
        COMPILED[row].get_or_init(|| Query::new(&(self.grammar)(), &self.queries.concat()))
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Language {}

impl fmt::Debug for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

//! The URI of a statement across sources, and the little that is known of one before it is run.

use crate::uri::split_scheme;
use crate::{Error, Result, format_size, uri_data};

/// The name and scheme of the source that runs statements across sources.
pub const QUERY_SOURCE: &str = "query";

/// The longest statement once it is percent-encoded. The rest of a URI is left for views and parts.
const MAX_ENCODED: usize = 15 * 1024;
/// Words after which a comma no longer comes before a table.
const AFTER_TABLES: [&str; 9] =
    ["where", "group", "having", "window", "order", "limit", "union", "intersect", "except"];

/// The URI that runs `sql`. Plain names in it are the tables of `source`.
pub fn query_uri(sql: &str, source: Option<&str>) -> String {
    let source = source.map(|name| format!("&source={}", uri_data(name))).unwrap_or_default();
    format!("{QUERY_SOURCE}:///?sql={}{source}", uri_data(sql))
}

/// The text of a statement. Only SQLite's own parser decides what it means.
#[derive(Clone, Copy)]
pub struct SqlText<'a>(pub &'a str);

enum Token<'a> {
    Word(&'a str),
    /// A string or a quoted name, without its quotes.
    Quoted(String),
    Symbol(char),
}

/// Where a token is within one pair of parentheses.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    /// Outside a SELECT, where FROM is part of an expression such as `substring(a FROM 'b')`.
    Other,
    Columns,
    Tables,
}

impl<'a> SqlText<'a> {
    /// Refuses what is too long, or is plainly no SELECT.
    pub fn check(self) -> Result<()> {
        if uri_data(self.0).len() > MAX_ENCODED {
            return Err(Error::invalid(format!(
                "the statement is over the limit of {} once it is encoded in a URI; shorten it, or \
                 keep long lists of values in a file and join that",
                format_size(MAX_ENCODED as u64)
            )));
        }
        let is_select = |word: &str| ["select", "with", "values"].contains(&word);
        match self.tokens().next() {
            _ if self.0.contains('\0') => Err(Error::invalid("the statement has a NUL; remove it")),
            Some(Token::Word(word)) if is_select(&word.to_ascii_lowercase()) => Ok(()),
            _ => Err(Error::invalid(
                "`sql` must be one SELECT, in which a quoted URI is a table, as in \
                 SELECT count(*) FROM \"docs:///sales.csv\". For a database's tables and columns, read its root, such as db:///",
            )),
        }
    }

    /// The quoted names that stand where a table does.
    pub fn quoted_tables(self) -> Vec<String> {
        let (mut tables, mut outer) = (Vec::new(), Vec::new());
        let (mut clause, mut is_table_next, mut previous) = (Clause::Other, false, String::new());
        for token in self.tokens() {
            let is_table = std::mem::take(&mut is_table_next);
            let is_after_distinct = std::mem::take(&mut previous) == "distinct";
            match token {
                Token::Quoted(name) if is_table => tables.push(name),
                Token::Symbol('(') => {
                    outer.push(clause);
                    (clause, is_table_next) =
                        (if is_table { Clause::Tables } else { Clause::Other }, is_table);
                }
                Token::Symbol(')') => clause = outer.pop().unwrap_or(Clause::Other),
                Token::Symbol(',') => is_table_next = clause == Clause::Tables,
                Token::Word(word) => {
                    previous = word.to_ascii_lowercase();
                    match previous.as_str() {
                        "select" => clause = Clause::Columns,
                        "from" if clause == Clause::Columns && !is_after_distinct => {
                            (clause, is_table_next) = (Clause::Tables, true);
                        }
                        "join" => is_table_next = true,
                        "values" => clause = Clause::Other,
                        word if AFTER_TABLES.contains(&word) => clause = Clause::Other,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        tables
    }

    /// Whether the name of a table is a URI. A name such as `a:b` is more likely a database's own.
    pub(crate) fn is_uri(name: &str) -> bool {
        split_scheme(name).is_ok_and(|(_, rest)| rest.starts_with('/'))
    }

    /// The tokens, without white space and comments. What is not closed runs to the end.
    fn tokens(self) -> impl Iterator<Item = Token<'a>> {
        let is_in_word = |one: char| one.is_ascii_alphanumeric() || one == '_' || !one.is_ascii();
        let split = |text: &'a str, end: &str| text.split_once(end).unwrap_or((text, ""));
        let mut rest = self.0;
        std::iter::from_fn(move || {
            loop {
                rest = rest.trim_start();
                rest = match rest.split_at_checked(2) {
                    Some(("--", comment)) => split(comment, "\n").1,
                    Some(("/*", comment)) => split(comment, "*/").1,
                    _ => break,
                };
            }
            let (first, token) = (rest.chars().next()?, rest);
            Some(match first {
                '"' | '\'' | '`' | '[' => {
                    let end = if first == '[' { "]" } else { &token[..1] };
                    let mut pieces = Vec::new();
                    // A doubled quote stands for itself.
                    while pieces.is_empty() || (first != '[' && rest.starts_with(first)) {
                        let piece;
                        (piece, rest) = split(&rest[1..], end);
                        pieces.push(piece);
                    }
                    Token::Quoted(pieces.join(end))
                }
                _ if is_in_word(first) => {
                    rest = token.trim_start_matches(is_in_word);
                    Token::Word(&token[..token.len() - rest.len()])
                }
                _ => {
                    rest = &token[1..];
                    Token::Symbol(first)
                }
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::template::tests::seeded;

    #[test]
    fn finds_quoted_names_only_where_a_table_stands() {
        for (sql, tables) in [
            (r#"SELECT "a", 'b' FROM "c" "d", `e` JOIN [f] ON 'g' IN ('h', 'i'), 'j'"#, "c e f j"),
            (r#"SELECT 1 FROM ("a", (SELECT 'b', 'c' FROM "d")) ORDER BY 1, "e""#, "a d"),
            ("SELECT a IS DISTINCT FROM 'b', substring(c FROM 'd') FROM (VALUES (1), 'e')", ""),
            ("SELECT 1 -- FROM 'a'\n/* FROM 'b' */ from /**/ 'it''s'", "it's"),
        ] {
            assert_eq!(SqlText(sql).quoted_tables().join(" "), tables, "{sql}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_quoted_name_holds_anything(name in r#"[-/*'"`\[\](,aü \n]{0,16}"#) {
            let sql = format!("SELECT 1 FROM \"{}\" -- {name}", name.replace('"', "\"\""));
            prop_assert_eq!(&SqlText(&sql).quoted_tables()[0], &name);
            prop_assert!(SqlText(&name).check().is_err());
        }
    }
}

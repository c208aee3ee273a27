//! Tokenizes user-written SQL just enough to find its variables and its end.
//!
//! The checks here exist to give clear errors. Safety comes from the engine, which prepares only
//! one statement and runs it read-only.

use resourcery_core::{Error, Result, format_size};

use super::dialect::Dialect;

const MAX_STATEMENT_BYTES: usize = 256 * 1024;
const READ_KEYWORDS: [&str; 9] =
    ["select", "with", "values", "table", "explain", "show", "describe", "desc", "pragma"];

#[derive(Debug, PartialEq)]
pub(super) struct Statement {
    /// The SQL with the engine's placeholders, and without trailing comments or semicolons.
    pub(super) sql: String,
    /// The variable name for each parameter, in order.
    pub(super) variables: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token {
    Word,
    Variable,
    /// White space or a comment.
    Blank,
    End,
    Other,
}

impl Statement {
    /// Parses a statement declared in the config, in which `:name` is a variable.
    pub(super) fn declared(text: &str, dialect: Dialect) -> Result<Self> {
        let tokens = single_statement(text, dialect)?;
        let (mut sql, mut slots) = (String::new(), Vec::<(&str, bool)>::new());
        for (index, (token, text)) in tokens.iter().enumerate() {
            if *token != Token::Variable {
                sql += text;
                continue;
            }
            // PostgreSQL cannot infer a type in `$1 IS NULL`, so that use gets its own parameter.
            let next = tokens[index + 1..].iter().find(|(token, _)| *token != Token::Blank);
            let precedes_is = dialect == Dialect::Postgres
                && next.is_some_and(|(_, next)| next.eq_ignore_ascii_case("is"));
            let slot = (&text[1..], precedes_is);
            let shared =
                slots.iter().position(|other| *other == slot).filter(|_| dialect != Dialect::Mysql);
            slots.extend(shared.is_none().then_some(slot));
            sql += &dialect.placeholder(shared.map_or(slots.len(), |at| at + 1));
            sql += if precedes_is { "::text" } else { "" };
        }
        Ok(Self { sql, variables: slots.into_iter().map(|(name, _)| name.to_owned()).collect() })
    }

    /// Checks a statement from the `query` tool, which has no variables.
    pub(super) fn literal(text: &str, dialect: Dialect) -> Result<String> {
        Ok(single_statement(text, dialect)?.into_iter().map(|(_, text)| text).collect())
    }
}

/// Whether the statement can be used as a subquery, unlike `EXPLAIN` or `SHOW`.
pub(super) fn is_query(sql: &str, dialect: Dialect) -> bool {
    READ_KEYWORDS[..4].contains(&first_word(&tokens(sql, dialect)).as_str())
}

/// Whether the statement has an `ORDER BY` anywhere.
pub(super) fn has_order(sql: &str, dialect: Dialect) -> bool {
    let is_order =
        |(token, text): &(Token, &str)| *token == Token::Word && text.eq_ignore_ascii_case("order");
    tokens(sql, dialect).iter().any(is_order)
}

fn first_word(tokens: &[(Token, &str)]) -> String {
    let word = tokens.iter().find(|(token, _)| *token == Token::Word);
    word.map(|(_, word)| word.to_ascii_lowercase()).unwrap_or_default()
}

/// Tokenizes `text`. Fails unless it is a single statement that looks read-only.
fn single_statement(text: &str, dialect: Dialect) -> Result<Vec<(Token, &str)>> {
    if text.len() > MAX_STATEMENT_BYTES {
        let limit = format_size(MAX_STATEMENT_BYTES as u64);
        return Err(Error::invalid(format!("the statement is over the limit of {limit}")));
    }
    let mut tokens = tokens(text, dialect);
    while tokens.pop_if(|(token, _)| matches!(token, Token::Blank | Token::End)).is_some() {}
    // Search inside string literals too, since where a literal ends depends on server settings.
    let lower = text.to_ascii_lowercase();
    let mysql_contains = |markers: &[&str]| {
        dialect == Dialect::Mysql && markers.iter().any(|marker| lower.contains(marker))
    };
    let refusal = if tokens.iter().any(|(token, _)| *token == Token::End) {
        "this is more than one statement; send only one"
    } else if text.contains('\0') {
        "the statement has a NUL character; remove it"
    } else if mysql_contains(&["/*!", "/*m!"]) {
        "MySQL runs what is in a version comment, so /*! is refused; write the statement plainly"
    } else if mysql_contains(&["into"]) && mysql_contains(&["outfile", "dumpfile"]) {
        "the database is read-only here, and INTO OUTFILE writes a file"
    } else if !READ_KEYWORDS.contains(&first_word(&tokens).as_str()) {
        "the database is read-only here; send a statement that starts with SELECT, WITH or EXPLAIN"
    } else {
        return Ok(tokens);
    };
    Err(Error::invalid(refusal))
}

fn tokens(text: &str, dialect: Dialect) -> Vec<(Token, &str)> {
    let (mut tokens, mut rest) = (Vec::<(Token, &str)>::new(), text);
    while !rest.is_empty() {
        let (token, length) = next_token(rest, tokens.last().copied(), dialect);
        let (text, after) = rest.split_at(length);
        tokens.push((token, text));
        rest = after;
    }
    tokens
}

fn is_word_char(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// The first token of `text`, and its length. An unclosed quote or comment runs to the end.
fn next_token(text: &str, previous: Option<(Token, &str)>, dialect: Dialect) -> (Token, usize) {
    let (bytes, is_mysql) = (text.as_bytes(), dialect == Dialect::Mysql);
    let word_end =
        |from: usize| from + bytes[from..].iter().take_while(|byte| is_word_char(byte)).count();
    let end_of = |from: usize, end: &str| {
        text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
    };
    // After an operand, `:` does not start a variable, as in the array slice `a[1:n]`.
    let follows_operand =
        previous.is_some_and(|(token, text)| token == Token::Word || matches!(text, ")" | "]"));
    match bytes {
        [b';', ..] => (Token::End, 1),
        [b'-', b'-', after @ ..]
            if !is_mysql || after.first().is_none_or(u8::is_ascii_whitespace) =>
        {
            (Token::Blank, end_of(2, "\n"))
        }
        [b'#', ..] if is_mysql => (Token::Blank, end_of(1, "\n")),
        [b'/', b'*', ..] if dialect == Dialect::Postgres => {
            (Token::Blank, nested_comment_len(bytes))
        }
        [b'/', b'*', ..] => (Token::Blank, end_of(2, "*/")),
        [b'e' | b'E', b'\'', ..] if dialect == Dialect::Postgres => {
            (Token::Other, 1 + quoted_len(&bytes[1..], true))
        }
        [b'\'' | b'"', ..] => (Token::Other, quoted_len(bytes, is_mysql)),
        [b'`', ..] if dialect != Dialect::Postgres => (Token::Other, quoted_len(bytes, false)),
        [b'[', ..] if dialect == Dialect::Sqlite => (Token::Other, end_of(1, "]")),
        [b'$', ..]
            if dialect == Dialect::Postgres
                && !follows_operand
                && bytes.get(word_end(1)) == Some(&b'$') =>
        {
            (Token::Other, end_of(word_end(1) + 1, &text[..=word_end(1)]))
        }
        [b':', b':', ..] => (Token::Other, 2),
        [b':', first, ..]
            if !follows_operand && (first.is_ascii_alphabetic() || *first == b'_') =>
        {
            (Token::Variable, word_end(1))
        }
        [first, ..] if is_word_char(first) => (Token::Word, word_end(0)),
        [first, ..] if first.is_ascii_whitespace() => (Token::Blank, 1),
        _ => (Token::Other, 1),
    }
}

fn quoted_len(bytes: &[u8], has_escapes: bool) -> usize {
    let (quote, mut at) = (bytes[0], 1);
    while at < bytes.len() {
        at += match bytes[at] {
            b'\\' if has_escapes => 2,
            byte if byte == quote && bytes.get(at + 1) == Some(&quote) => 2,
            byte if byte == quote => return at + 1,
            _ => 1,
        };
    }
    bytes.len()
}

fn nested_comment_len(bytes: &[u8]) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < bytes.len() {
        (depth, at) = match &bytes[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    at
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Dialect::{Mysql, Postgres, Sqlite};
    use super::*;

    #[test]
    fn finds_variables_only_where_the_engine_would_see_code() {
        for (dialect, text, sql, variables) in [
            (Sqlite, "SELECT :a, [:b], ':c', :a; -- :d", "SELECT ?1, [:b], ':c', ?1", "a"),
            (Mysql, r"SELECT :a, '\':b;', :a # :c", r"SELECT ?, '\':b;', ?", "a a"),
            (
                Postgres,
                "SELECT :a::int, x[1:n], $t$ :b; $t$",
                "SELECT $1::int, x[1:n], $t$ :b; $t$",
                "a",
            ),
            (
                Postgres,
                r"SELECT '\', E'\':b', /* /* */ :c */ :a",
                r"SELECT '\', E'\':b', /* /* */ :c */ $1",
                "a",
            ),
            (Postgres, "SELECT :a IS NULL OR x = :a", "SELECT $1::text IS NULL OR x = $2", "a a"),
        ] {
            let statement = Statement::declared(text, dialect).unwrap();
            assert_eq!(
                (statement.sql.as_str(), statement.variables.join(" ").as_str()),
                (sql, variables)
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn tokens_join_to_the_text(text in r#"[-/*'"`$:;\[\]#\\eEü \n]{0,24}"#) {
            for dialect in [Sqlite, Postgres, Mysql] {
                let joined: String = tokens(&text, dialect).into_iter().map(|(_, text)| text).collect();
                prop_assert_eq!(&joined, &text);
            }
        }

        #[test]
        fn a_string_holds_anything(inside in r#"[-/*'"`$:;a#ü \n]{0,16}"#) {
            let text = format!("SELECT '{}', :x", inside.replace('\'', "''"));
            for dialect in [Sqlite, Postgres, Mysql] {
                prop_assert_eq!(Statement::declared(&text, dialect).unwrap().variables, ["x"]);
            }
        }
    }
}

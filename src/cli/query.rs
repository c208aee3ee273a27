//! `resourcery query`.

use resourcery_core::{QUERY_SOURCE, SqlText, query_uri};

use super::{Connection, Failure, Outcome, read};

pub(super) async fn run(
    server: &Connection,
    sql: &str,
    source: Option<&str>,
    shape: Option<&str>,
    is_json: bool,
) -> Outcome {
    SqlText(sql).check()?;
    if server.lacks_derived(QUERY_SOURCE) {
        return Err(Failure::new(
            "SQL across sources is off: the config has `query = false` under [server], or serves \
             something else at query:///",
        ));
    }
    let view = shape.map(|shape| format!("&as={shape}")).unwrap_or_default();
    read::run(server, &(query_uri(sql, source) + &view), is_json).await
}

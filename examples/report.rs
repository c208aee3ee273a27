//! A read with several items: a summary first, then the figures behind it.
//!
//! `cargo run -- read report://sales --json --remote "cargo run -q --example report"`

use resourcery::{Content, Error, Server};

const SALES: [(&str, u32); 3] = [("sencha", 112), ("assam", 87), ("oolong", 41)];

async fn table() -> Content {
    let rows: String = SALES.iter().map(|(tea, tins)| format!("{tea},{tins}\n")).collect();
    Content::text(format!("tea,tins\n{rows}")).mime_type("text/csv")
}

async fn report() -> [Content; 2] {
    let total: u32 = SALES.iter().map(|(_, tins)| tins).sum();
    let summary =
        Content::text(format!("# Sales\n\n{total} tins were sold.\n")).mime_type("text/markdown");
    [summary, table().await.uri("report://sales/table")]
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    Server::new("reports")
        .resource("report://sales", report)
        .resource("report://sales/table", table)
        .serve_stdio()
        .await
}

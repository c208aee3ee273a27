//! Every item of the library's API, used as a program would. If this needs an edit, programs break.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt::{Debug, Display};
use std::time::{Duration, SystemTime};

use resourcery::{
    Audience, Caller, Content, Entry, Error, Files, Handle, Handler, HttpBody, HttpService,
    IntoContent, IntoList, Json, Limits, Params, Resource, Server, Source, Sql, Typed,
};

use crate::harness::*;

const SECOND: Duration = Duration::from_secs(1);

struct Own;

impl IntoContent for Own {
    const MIME_TYPE: Option<&'static str> = Some("text/x-own");

    fn into_content(self) -> Result<Vec<Content>, Error> {
        let text = Content::text("own").mime_type("text/x-own");
        Ok(vec![text, Content::blob([0]).uri("x://blob"), Content::json(&1)?])
    }
}

fn described() -> Resource {
    let entry = || {
        let entry = Entry::new("x://item/1").name("n").title("t").description("d");
        entry.mime_type("text/plain").size(1).modified(SystemTime::UNIX_EPOCH)
    };
    let resource = Resource::new("x://item/{id}").name("n").title("t").description("d");
    (resource.mime_type("text/plain").audience(Audience::User).audience(Audience::Assistant))
        .priority(0.5)
        .icon("https://example.com/icon.png")
        .redact(true)
        .search(true)
        .prompt()
        .cache(SECOND)
        .poll(SECOND)
        .announced()
        .list(move || async move { Ok::<_, Error>([entry()]) })
        .complete("id", |typed: Typed| async move {
            vec![typed.variable("id").unwrap_or(typed.text().to_owned())]
        })
}

fn with_handler<Args>(server: Server, handler: impl Handler<Args>) -> Server {
    server.resource(String::from("x://own"), handler)
}

fn server(scratch: &Scratch) -> Server {
    let files =
        Files::new(scratch.path("docs")).include("*").exclude("b").reveal("c").ignored(true);
    let files = Source::from(files.encoding("utf-8")).mount("files://x/").description("d");
    let sql =
        Sql::new("sqlite:none.db").table("t").hide("t.c").query_tool(false).allow_privileged(false);
    let limits = Limits::default()
        .read(4096)
        .tool(4096)
        .blob(4096)
        .listed(9)
        .cache(4096)
        .timeout(30 * SECOND);
    let server = Server::from_config(scratch.path("resourcery.toml"))
        .limits(Limits::default().unsent(1 << 20))
        .limits(limits.body(4096).rate(1000, SECOND).concurrent(9).subscriptions(9))
        .redact_pattern("kind", "TCK-1")
        .converter(env!("CARGO_BIN_EXE_resourcery"))
        .tools(true)
        .query(true)
        .allow_host("context.example.com")
        .allow_origin("https://app.example.com")
        .allow_unauthenticated()
        .audit(scratch.path("audit.jsonl"))
        .authenticator(|token: String| async move {
            Some(Caller::new(token).allow("**").expires_at(SystemTime::now() + 600 * SECOND))
        })
        .source("files", files.redact(true).search(true).cache(SECOND).poll(SECOND))
        .source("db", sql)
        .resource(described(), |Params(id): Params<u8>| async move { Json(id) })
        .resource("x://caller", |caller: Caller| async move { Json(caller.scopes().to_vec()) })
        .resource(
            "x://both/{a}",
            |caller: Caller, _: Params<HashMap<String, String>>| async move {
                caller.name().map(str::to_owned)
            },
        );
    with_handler(server, || async { Own })
}

#[test]
fn a_program_that_uses_everything_runs() {
    let scratch = Scratch::with("", &[("docs/a.md", "tea")]);
    let server = server(&scratch);
    let handle: Handle = server.handle();
    let mut session = Session::http_as(&crate::library::listen(server), MODERN, Some("me"));
    handle.add("x://added", || async { "added" }).unwrap();
    handle.changed("x://added");
    handle.list_changed();
    for (uri, text) in [
        ("files://x/a.md", "tea"),
        ("x://item/1", "1"),
        ("x://both/1", "me"),
        ("x://own", "own"),
        ("x://added", "added"),
    ] {
        assert_eq!(session.text(uri), text);
    }
    handle.remove("x://added").unwrap();
}

/// The rest needs only to compile.
#[expect(dead_code)]
fn signatures() {
    fn shared<T: Clone + Send + Sync + 'static>() {}
    fn shown<T: Debug + Send>() {}
    fn copied<T: Copy + Debug>() {}
    fn content<T: IntoContent>() {}
    fn list<T, L: IntoList<T>>() {}
    fn error<T: std::error::Error + Display + From<std::io::Error>>(_: [T; 3]) {}
    fn runs(_: impl Future<Output = Result<(), Error>> + Send) {}
    fn service(
        _: Result<impl axum::ServiceExt<axum::extract::Request, Error = Infallible>, Error>,
    ) {
    }

    shared::<(Caller, Entry, Error, Files, Handle, HttpService, Sql, Typed)>();
    shown::<(Caller, Content, Entry, Files, HttpBody, Typed)>();
    copied::<(Audience, Json<u8>, Limits, Params<u8>)>();
    content::<Result<Option<String>, std::io::Error>>();
    content::<&'static str>();
    content::<Vec<u8>>();
    content::<&'static [u8]>();
    content::<&'static [u8; 1]>();
    content::<Content>();
    content::<Vec<Content>>();
    content::<[Content; 1]>();
    list::<String, Vec<&str>>();
    list::<Entry, Result<[Entry; 1], Error>>();
    error([Error::not_found(""), Error::invalid(""), Error::failed("")]);
    runs(Server::new("").serve_stdio());
    runs(Server::new("").serve_http("127.0.0.1:0"));
    service(Server::new("").into_service());
    let _ = (Handle::default(), Audience::User == Audience::Assistant);
}

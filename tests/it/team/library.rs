//! A library's own authenticator, and handlers that see the caller.

use std::time::Duration;

use resourcery::{Caller, Params, Resource, Server};

use super::*;

#[test]
fn handlers_see_whom_the_authenticator_names() {
    let name = |caller: Caller| async move { caller.name().map(str::to_owned) };
    let greet = |caller: Caller, Params(word): Params<String>| async move {
        format!("{word}, {}", caller.name().unwrap())
    };
    let server = Server::new("test")
        .authenticator(|token| async move {
            token.strip_suffix("-token").map(|name| Caller::new(name).allow("me://**"))
        })
        .resource(Resource::new("me://name").cache(Duration::from_secs(60)), name)
        .resource("me://greeting/{word}", greet)
        .resource("other://secret", || async { "classified" });
    let url = crate::library::listen(server);
    for name in ["first", "second"] {
        let mut session = Session::http_as(&url, MODERN, Some(&format!("{name}-token")));
        assert_eq!(session.text("me://name"), name);
        assert_eq!(session.text("me://greeting/Hello"), format!("Hello, {name}"));
        session.miss("other://secret");
    }
    assert_eq!(read(&url, "me://name").bearer_auth("stranger").send().unwrap().status(), 401);
}

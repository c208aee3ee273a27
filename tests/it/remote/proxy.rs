//! Which requests go through the proxy.

use super::api;
use crate::harness::*;

fn read_with_proxy(scratch: &Scratch, uri: &str, proxy: &Upstream) -> Run {
    let mut command = scratch.command(&["read", uri]);
    command.env_remove("NO_PROXY").env_remove("no_proxy").env_remove("http_proxy");
    command.env("AWS_ACCESS_KEY_ID", "test").env("AWS_SECRET_ACCESS_KEY", "test");
    Run::of(command.env("HTTP_PROXY", &proxy.url))
}

#[test]
fn another_machine_is_reached_through_the_proxy() {
    let proxy = Upstream::start(|_| answer(200, "", "tea"));
    let scratch = api("http://api.invalid", "paths = '/a'");
    assert_eq!(read_with_proxy(&scratch, "api:///a", &proxy).ok().trim(), "tea");
    assert_eq!(proxy.targets(), ["http://api.invalid/a"]);
}

#[test]
fn this_machine_is_reached_directly_by_each_kind_of_source() {
    let [proxy, local] = [(); 2].map(|()| Upstream::start(|_| answer(400, "", "")));
    for settings in [
        "kind = 'http'\nurl = 'URL'\npaths = '/a'",
        "kind = 'mcp'\nurl = 'URL'",
        "kind = 's3'\nurl = 's3://b'\nregion = 'us-east-1'\nendpoint = 'URL'",
        "kind = 'cloudwatch'\ngroups.a = 'a'\nregion = 'us-east-1'\nendpoint = 'URL'",
    ] {
        let config = format!("[sources.x]\n{}", settings.replace("URL", &local.url));
        let read = read_with_proxy(&Scratch::with(&config, &[]), "x:///a", &proxy);
        assert!(!local.asked().is_empty(), "{settings}: {}", read.err);
        assert_eq!(proxy.targets(), [""; 0], "{settings}");
    }
}

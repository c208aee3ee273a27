//! Two replicas behind nginx, with the config that is shipped.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

struct Deployment {
    url: String,
    replicas: [Listening; 2],
    _rest: (Nginx, Scratch),
}

fn balancer(address: &str, replicas: &[Listening; 2]) -> String {
    let shipped = std::fs::read_to_string(repository().join("examples/team/nginx.conf")).unwrap();
    let own = |replica: &Listening| replica.at("").replace("http://", "");
    shipped
        .replace("127.0.0.1:8080", address)
        .replace("127.0.0.1:8081", &own(&replicas[0]))
        .replace("127.0.0.1:8082", &own(&replicas[1]))
}

fn deploy() -> Deployment {
    let scratch = team("[limits]\nread = 2048");
    scratch.write("docs/open/long.md", numbered(1000));
    (0..300).for_each(|number| scratch.write(&format!("docs/open/{number}.md"), ""));
    let replicas = [scratch.listen(), scratch.listen()];
    let nginx = Nginx::start(&scratch, |address| balancer(address, &replicas));
    Deployment { url: format!("{}/mcp", nginx.url), replicas, _rest: (nginx, scratch) }
}

#[test]
#[ignore = "needs nginx"]
fn any_replica_answers_any_request() {
    let deployment = deploy();
    let mut guest = Session::http_as(&deployment.url, MODERN, Some("guest-token"));
    assert_eq!(guest.parts("docs:///open/long.md").concat(), numbered(1000));
    assert_eq!(guest.uris().len(), 303);
    for replica in &deployment.replicas {
        let metrics = get(&replica.at("/metrics")).bearer_auth("guest-token").send().unwrap();
        let metrics = metrics.text().unwrap();
        ["resources/read", "resources/list"].iter().for_each(|method| assert_has(&metrics, method));
    }
}

#[test]
#[ignore = "needs nginx and Node"]
fn a_client_of_a_handshake_revision_needs_no_sticky_routing() {
    let scratch = Scratch::new();
    let shop = crate::examples::shop();
    let replicas = [(); 2]
        .map(|()| Listening::start(scratch.command(&["serve", "--config", &shop, "--http", "0"])));
    let nginx = Nginx::start(&scratch, |address| balancer(address, &replicas));
    let mut client =
        crate::clients::client("node", &["browse.mjs", "v1", &format!("{}/mcp", nginx.url)]);
    assert_has(Run::of(&mut client).ok(), "# Returns");
}

#[test]
#[ignore = "needs nginx"]
fn no_read_fails_when_a_replica_stops() {
    let Deployment { url, replicas: [mut stopped, _other], _rest } = deploy();
    let done = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut guest = Session::http_as(&url, MODERN, Some("guest-token"));
                for _ in 0..40 {
                    assert_eq!(guest.parts("docs:///open/long.md").concat(), numbered(1000));
                    done.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        eventually(|| done.load(Ordering::Relaxed) > 20);
        stopped.process.terminate();
        assert_eq!(stopped.process.ended().0, 0);
    });
    assert_eq!(done.into_inner(), 160);
}

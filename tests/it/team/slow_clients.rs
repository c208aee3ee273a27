//! Clients that read or send slowly, or stop.
//!
//! Some tests need Linux, where the server limits what the kernel buffers of a reply.

use std::io::{ErrorKind, Read};
use std::time::Duration;

use resourcery::{Content, Limits, Resource, Server};

use super::*;

const MIB: usize = 1024 * 1024;
const BLOB: &str = "docs:///open/blob.bin";

fn with_blob(size: usize, limits: &str) -> Scratch {
    let scratch = team(&format!("[limits]\n{limits}"));
    scratch.write("docs/open/blob.bin", vec![0; size]);
    scratch
}

fn guest(server: &Listening, revision: &'static str) -> Session {
    Session::http_as(&server.url, revision, Some("guest-token"))
}

fn ask_for_blob(url: &str, session: &Session, id: usize) -> TcpStream {
    send_raw(url, &raw_request(session, id, "resources/read", json!({ "uri": BLOB })))
}

/// Reads until `part` has arrived.
#[track_caller]
fn read_until(socket: &mut TcpStream, part: &str) {
    let (mut text, mut buffer) = (String::new(), [0; 1024]);
    while !text.contains(part) {
        let count = socket.read(&mut buffer).unwrap();
        assert!(count > 0, "expected `{part}` in:\n{text}");
        text += &String::from_utf8_lossy(&buffer[..count]);
    }
}

/// Waits, without reading, for the server to reset the connection.
#[track_caller]
fn wait_for_reset(socket: &TcpStream) {
    eventually(|| socket.take_error().unwrap().is_some());
}

/// The sum of the metrics that start with `name`.
fn metric(server: &Listening, name: &str) -> usize {
    let text = get(&server.at("/metrics")).bearer_auth("admin-token").send().unwrap().text();
    let value = |line: &str| line.strip_prefix(name)?.rsplit(' ').next()?.parse::<usize>().ok();
    text.unwrap().lines().filter_map(value).sum()
}

#[test]
#[cfg(target_os = "linux")]
fn a_request_counts_until_its_reply_is_sent() {
    let scratch = with_blob(2 * MIB, "concurrent = 2");
    let server = scratch.listen();
    for revision in ERAS {
        let session = guest(&server, revision);
        eventually(|| metric(&server, "resourcery_requests_in_flight") == 0);
        let [mut socket, mut other] = [1, 2].map(|id| ask_for_blob(&server.url, &session, id));
        read_until(&mut socket, "AAAA");
        read_until(&mut other, "AAAA");
        assert_eq!(read_as(&server, "guest-token").status(), 429, "{revision}");
        assert_eq!(read_as(&server, "admin-token").status(), 200);
        assert!(std::io::copy(&mut socket, &mut std::io::sink()).unwrap() > 2 * MIB as u64);
        eventually(|| read_as(&server, "guest-token").status() == 200);
        drop(other);
        eventually(|| metric(&server, "resourcery_requests_in_flight") == 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_client_that_stops_reading_is_dropped() {
    let scratch = with_blob(MIB, "timeout = '4s'");
    let server = scratch.listen();
    let sockets = ERAS.map(|revision| {
        let mut socket = ask_for_blob(&server.url, &guest(&server, revision), 1);
        read_until(&mut socket, "AAAA");
        socket
    });
    sockets.iter().for_each(wait_for_reset);
    eventually(|| metric(&server, "resourcery_requests_in_flight") == 0);
}

#[test]
fn a_client_that_reads_slowly_gets_everything() {
    let scratch = with_blob(3 * MIB, "timeout = '3s'");
    let server = scratch.listen();
    std::thread::scope(|scope| {
        for revision in [LEGACY, MODERN] {
            let session = guest(&server, revision);
            let (mut socket, mut reply) = (ask_for_blob(&server.url, &session, 1), Vec::new());
            // Reading at this pace takes over twice as long as a client may stall.
            scope.spawn(move || {
                while (&mut socket).take(64 * 1024).read_to_end(&mut reply).unwrap() > 0 {
                    std::thread::sleep(Duration::from_millis(100));
                }
                assert!(reply.len() > 4 * MIB, "{revision}: {}", reply.len());
            });
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn unsent_replies_are_limited_and_leave_room_for_other_callers() {
    const SOCKETS: usize = 24;
    const SIZE: usize = 3 * MIB / 2;
    // The number of replies that fit in three quarters of `unsent`.
    const KEPT: usize = 3;
    for revision in [LEGACY, MODERN] {
        let scratch = with_blob(SIZE, "timeout = '10m'\nunsent = '6 MiB'");
        let server = scratch.listen();
        let mut guest = guest(&server, revision);
        let sockets = Vec::from_iter((0..SOCKETS).map(|id| ask_for_blob(&server.url, &guest, id)));
        let answered = || metric(&server, "resourcery_requests_total{method=\"resources/read\"");
        eventually(|| answered() >= KEPT);

        assert_eq!(guest.text("docs:///open/a.md"), "tea");
        let mut admin = session(&server, "admin");
        assert_eq!(admin.text("docs:///open/a.md"), "tea");
        assert_eq!(admin.read(BLOB)[0]["blob"].as_str().unwrap().len(), 2 * MIB);
        assert_eq!(answered(), KEPT + 3);

        // A read that had to wait is answered once there is room.
        let id = guest.send("resources/read", json!({ "uri": BLOB }));
        eventually(|| metric(&server, "resourcery_requests_in_flight") == SOCKETS + 1);
        drop(sockets);
        let reply = guest.wait_for(|message| message["id"] == id);
        assert_eq!(reply["result"]["contents"][0]["blob"].as_str().unwrap().len(), 2 * MIB);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_that_finds_no_room_in_time_names_the_limit() {
    let scratch = with_blob(3 * MIB, "timeout = '3s'\nunsent = '4 MiB'");
    let server = scratch.listen();
    let mut guest = guest(&server, MODERN);
    let mut slow = ask_for_blob(&server.url, &guest, 1);
    read_until(&mut slow, "AAAA");
    std::thread::spawn(move || {
        while slow.read_exact(&mut [0; 32 * 1024]).is_ok() {
            std::thread::sleep(Duration::from_millis(100));
        }
    });
    assert_has(guest.refusal(BLOB), "`unsent` limit");
}

#[test]
#[cfg(target_os = "linux")]
fn a_stream_that_is_never_read_is_dropped_and_a_quiet_one_is_not() {
    let scratch = team("[limits]\ntimeout = '2s'");
    let server = scratch.listen();
    let quiet = stream_of(&server, "admin-token");
    // The URIs are so long that a few updates fill the socket's buffers.
    let uris = Vec::from_iter((0..20).map(|n| format!("docs:///open/b.md?tail={n:015000}1")));
    let filter = json!({ "notifications": { "resourceSubscriptions": uris } });
    let listen = raw_request(&guest(&server, MODERN), 1, "subscriptions/listen", filter);
    let mut modern = send_raw(&server.url, &listen);
    read_until(&mut modern, "acknowledged");

    let mut session = guest(&server, LEGACY);
    session.subscribe(&Vec::from_iter(uris.iter().map(String::as_str)));
    let request = raw_request(&session, 1, "ping", json!({}));
    let headers = request.split_once("Content-Length").unwrap().0;
    let mut legacy = TcpStream::connect(server.at("").trim_start_matches("http://")).unwrap();
    write!(legacy, "GET /mcp HTTP/1.1\r\n{headers}\r\n").unwrap();
    read_until(&mut legacy, "200 OK");

    let mut open = vec![modern, legacy];
    scratch.write("docs/open/b.md", "");
    eventually(|| {
        scratch.append("docs/open/b.md", ".");
        std::thread::sleep(Duration::from_millis(50));
        open.retain(|socket| socket.take_error().unwrap().is_none());
        open.is_empty()
    });
    assert_eq!(session.text("docs:///open/a.md"), "tea");
    scratch.append("docs/open/a.md", "!");
    while !quiet.next().unwrap().contains("resources/updated") {}
}

#[test]
fn a_request_that_stops_coming_is_dropped_and_a_slow_one_is_not() {
    let scratch = team("[limits]\ntimeout = '2s'");
    let server = scratch.listen();
    let params = json!({ "uri": "docs:///open/a.md" });
    let request = raw_request(&guest(&server, MODERN), 1, "resources/read", params);
    let (start, end) = request.split_at(request.len() - 30);
    let mut in_headers = send_raw(&server.url, &request[..40]);
    let (mut in_body, mut slow) = (send_raw(&server.url, start), send_raw(&server.url, start));
    for byte in end.bytes() {
        std::thread::sleep(Duration::from_millis(100));
        slow.write_all(&[byte]).unwrap();
    }
    read_until(&mut slow, "tea");
    read_until(&mut in_body, "408 Request Timeout");
    let closed = in_headers.read(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(closed, Ok(0) | Err(ErrorKind::ConnectionReset)), "{closed:?}");
}

#[test]
fn large_bodies_are_limited_and_leave_room_for_other_callers() {
    let scratch = team("[limits]\ntimeout = '3s'");
    let server = scratch.listen();
    let padded = |size| json!({ "_meta": { "example.com/padding": "x".repeat(size) } });
    let request = raw_request(&guest(&server, MODERN), 1, "resources/list", padded(4_000_000));
    // Twelve of these requests fit into three quarters of 64 MiB.
    let mut sockets = Vec::from_iter((0..13).map(|_| send_raw(&server.url, &request[..70_000])));
    let large = stateless(&server.url, "resources/list", padded(100_000));
    assert_eq!(large.bearer_auth("admin-token").send().unwrap().status(), 200);

    let mut status = [0; 12];
    sockets.iter().for_each(|socket| socket.set_nonblocking(true).unwrap());
    eventually(|| {
        std::thread::sleep(Duration::from_millis(100));
        sockets.iter_mut().any(|socket| {
            let _ = socket.write(b"x");
            socket.read(&mut status).is_ok()
        })
    });
    assert_eq!(&status, b"HTTP/1.1 429");
}

#[test]
fn a_library_frees_a_reply_that_is_not_read() {
    let limits = Limits::default().concurrent(1).timeout(Duration::from_secs(3));
    let blob = || async { Content::blob(vec![0; 9 * MIB]) };
    let server = Server::new("test").limits(limits).resource(Resource::new(BLOB), blob);
    let url = crate::library::listen(server.resource("x://small", || async { "tea" }));
    let mut socket = ask_for_blob(&url, &Session::http(&url, MODERN), 1);
    read_until(&mut socket, "AAAA");
    let status = || read(&url, "x://small").send().unwrap().status();
    assert_eq!(status(), 429);
    eventually(|| status() == 200);
    assert!(std::io::copy(&mut socket, &mut std::io::sink()).unwrap() < 12 * MIB as u64);
}

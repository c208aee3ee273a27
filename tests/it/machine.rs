//! The `env` and `system` sources.

use crate::behaviour::{Fixture, HIDDEN, PART, long_text};
use crate::harness::*;

const ENV: &str = "[sources.env]\nkind = 'env'\n";
const SYSTEM: &str = "[sources.system]\nkind = 'system'\n";

pub(crate) fn fixture() -> Fixture {
    let scratch =
        Scratch::with(&format!("limits.read = {PART}\n{ENV}prefix = 'APP_'\n{SYSTEM}"), &[]);
    let mut command = scratch.command(&["serve"]);
    command.env("APP_LONG", long_text()).env(HIDDEN, HIDDEN);
    Fixture {
        session: Session::stdio(command, MODERN),
        listed: 8,
        long: ("env:///APP_LONG", long_text()),
        hidden: vec![format!("env:///{HIDDEN}")],
        _scratch: Some(scratch),
    }
}

#[test]
fn only_the_variables_that_are_named_are_served() {
    let config = format!("server.env_file = 'vars'\n{ENV}prefix = 'APP_'\nnames = 'R_ONE'");
    let scratch = Scratch::with(&config, &[("vars", "APP_FILE=b\nAPP_MODE=overridden")]);
    let mut command = scratch.command(&["serve"]);
    command.envs([
        ("APP_MODE", "live"),
        ("APP_YAML", "a: 1\npassword: b c"),
        ("APP_DB_PASSWORD", "a \"b\""),
        ("R_ONE", "1"),
        ("R_TWO", "2"),
    ]);
    let mut session = Session::stdio(command, MODERN);
    let all = json!({ "APP_DB_PASSWORD": "[REDACTED:secret]", "APP_FILE": "b", "APP_MODE": "live", "APP_YAML": "a: 1\npassword: [REDACTED:secret]", "R_ONE": "1" });
    assert_eq!(session.json("env:///"), all);
    assert_eq!(session.text("env:///APP_DB_PASSWORD"), "[REDACTED:secret]");
    assert_eq!(session.text("env:///APP_MODE"), "live");
    assert_eq!(session.complete("env:///{name}", "name", "r_"), ["R_ONE"]);
    session.miss("env:///R_TWO");

    for keys in ["", "prefix = ''"] {
        scratch.write("resourcery.toml", format!("{ENV}{keys}"));
        assert_has(scratch.run(&["serve"]).err, "`prefix` or `names`");
    }
}

#[test]
fn the_machine_is_measured_truly_on_the_first_read() {
    let scratch = Scratch::with(SYSTEM, &[]);
    let mut session = scratch.serve();
    let is_done = std::sync::atomic::AtomicBool::new(false);
    let (cpu, processes) = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(std::sync::atomic::Ordering::Relaxed) {
                std::hint::spin_loop()
            }
        });
        let measured =
            ["cpu", "processes"].map(|name| session.text_or_miss(&format!("system:///{name}")));
        is_done.store(true, std::sync::atomic::Ordering::Relaxed);
        measured
            .map(|text| {
                serde_json::from_str::<Value>(&text.unwrap_or_default()).unwrap_or_default()
            })
            .into()
    });
    assert!((0.1..=100.0).contains(&cpu["usagePercent"].as_f64().unwrap()), "{cpu}");
    let own = processes
        .as_array()
        .unwrap()
        .iter()
        .find(|process| process["pid"] == std::process::id())
        .unwrap();
    assert!(own["cpuPercent"].as_f64().unwrap() > 0.0, "{own}");

    let status = session.json("system:///status");
    assert_eq!(status["version"], env!("CARGO_PKG_VERSION"));
    let [used, total] =
        ["usedBytes", "totalBytes"].map(|key| status["memory"][key].as_u64().unwrap());
    assert!(
        0 < used && used < total && status["uptimeSeconds"].is_u64() && status["time"].is_string(),
        "{status}"
    );
    assert!(
        session.json("system:///disks").is_array() && session.json("system:///network").is_array()
    );
}

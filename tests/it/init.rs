//! `resourcery init` and `resourcery schema`.

use std::process::Command;

use crate::harness::*;

const README: &str = "# Shop\n\nShop is a \"store\" for ${tea}. It has a cart.\n";

fn config_of(scratch: &Scratch) -> String {
    std::fs::read_to_string(scratch.path("resourcery.toml")).unwrap()
}

fn init(scratch: &Scratch) -> String {
    scratch.write("README.md", README);
    let said = Run::of(scratch.command(&["init"]).env_remove("DATABASE_URL")).ok();
    assert_has(scratch.run(&["check"]).ok(), "no problems");
    said
}

#[test]
fn what_is_in_the_folder_is_served() {
    let (scratch, api) = (Scratch::new(), Upstream::start(|_| answer(200, "", "pong")));
    scratch.write("Docs/a.md", "tea");
    scratch.write(".gitignore", "*.log\n*.db\n");
    scratch.write("var/log/web app.log", "2024-01-01T00:00:00Z ERROR oh\n");
    scratch.write("node_modules/x/noise.log", "");
    scratch.write("Thumbs.db", "not a database");
    scratch.write(
        "it's ${here}.db",
        std::fs::read(repository().join("examples/shop/shop.db")).unwrap(),
    );
    let routes = json!({ "/ping": { "get": {} } });
    scratch.write(
        "api/openapi.json",
        json!({ "openapi": "3.0.0", "servers": [{ "url": api.url }], "paths": routes }).to_string(),
    );

    assert_lacks(init(&scratch), "commented out");
    ["noise", "Thumbs"].iter().for_each(|part| assert_lacks(config_of(&scratch), part));
    let mut session = scratch.serve();
    assert_eq!(session.text("docs:///a.md"), "tea");
    assert_eq!(session.text("project:///README.md"), README);
    assert_eq!(session.text("project:///Docs/a.md"), "tea");
    assert_has(session.text("logs:///web-app"), "oh");
    assert_has(session.text("db:///"), "orders");
    assert_eq!(session.text("api:///ping"), "pong");
}

#[test]
#[ignore = "needs git"]
fn a_repository_is_served_even_before_its_first_commit() {
    let scratch = Scratch::new();
    Run::of(Command::new("git").arg("init").current_dir(scratch.path(""))).ok();
    init(&scratch);
    assert_has(config_of(&scratch), "\n[sources.git]");
}

#[test]
fn the_readme_describes_the_project_and_one_read_gives_an_overview() {
    let scratch = Scratch::new();
    scratch.write("src/cart.py", "def total(): pass\n");
    std::fs::copy(repository().join("examples/shop/shop.db"), scratch.path("shop.db")).unwrap();
    init(&scratch);
    let mut session = scratch.serve();
    assert_has(
        session.greeting["instructions"].as_str().unwrap(),
        "project:/// Shop is a \"store\" for ${tea}.\n",
    );
    let overview = session.text("context://overview");
    ["It has a cart", "def total()", "orders"].iter().for_each(|part| assert_has(&overview, part));
}

#[test]
fn a_database_for_development_is_offered_without_its_password() {
    for (file, text, url) in [
        (
            "compose.yaml",
            "services:\n  web: {image: nginx, ports: ['80:80']}\n  db:\n    image: postgres:17-alpine\n    ports: ['127.0.0.1:${PORT:-5433}:5432']\n    environment:\n      POSTGRES_USER: shop\n      POSTGRES_PASSWORD: hunter2\n",
            "postgres://shop:${DB_PASSWORD}@localhost:5433/shop",
        ),
        (
            "docker-compose.yml",
            "services:\r\n  db:\r\n    image: bitnami/mariadb\r\n    ports: [{target: 3306, published: 3307}]\r\n    environment: [MARIADB_DATABASE=tea, MARIADB_ROOT_PASSWORD=hunter2]\r\n",
            "mysql://root:${DB_PASSWORD}@localhost:3307/tea",
        ),
        (
            "Makefile",
            "DB_URL := 'postgres://app:hunter2@localhost/tea?sslmode=disable'\n",
            "postgres://app:${DB_PASSWORD}@localhost:5432/tea",
        ),
        (
            "Makefile",
            "db:\n\tdocker run -p 6543:5432 \\\n\t  -e POSTGRES_DB=tea -e POSTGRES_PASSWORD=hunter2 postgres:17\n",
            "postgres://postgres:${DB_PASSWORD}@localhost:6543/tea",
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write(file, text);
        assert_has(init(&scratch), "set DB_PASSWORD");
        assert_has(config_of(&scratch), &format!("\n# url = \"{url}\"\n"));
        assert_lacks(config_of(&scratch), "hunter2");
    }
}

#[test]
fn a_secret_is_named_by_its_variable() {
    let scratch = Scratch::new();
    std::fs::copy(repository().join("examples/shop/shop.db"), scratch.path("data")).unwrap();
    scratch.write(".env", "export DATABASE_URL=sqlite:data\r\n");
    init(&scratch);
    assert_has(config_of(&scratch), "\nenv_file = \".env\"");
    assert_has(config_of(&scratch), "\nurl = \"${DATABASE_URL}\"");
}

#[test]
fn nothing_is_served_twice_or_against_gitignore() {
    let scratch = Scratch::new();
    let name = file_name("dev #1?.db");
    std::fs::copy(repository().join("examples/shop/shop.db"), scratch.path(&name)).unwrap();
    scratch.write(".env", format!("DATABASE_URL='file:./{name}'"));
    scratch.write(".gitignore", "docs/");
    scratch.write("docs/private.md", "");
    scratch.write("openapitools.json", "{}");
    assert_lacks(init(&scratch), "commented out");
    let config = config_of(&scratch);
    let sources: Vec<&str> = config.lines().filter(|line| line.starts_with("[sources")).collect();
    assert_eq!(sources, ["[sources.project]", "[sources.db]"]);
}

#[test]
fn a_server_is_not_taken_for_a_file_of_its_name() {
    let (scratch, down) = (Scratch::new(), Relay::to(0));
    down.stop();
    std::fs::copy(repository().join("examples/shop/shop.db"), scratch.path("app.db")).unwrap();
    scratch.write(".env", format!("DATABASE_URL=postgres://app@{}/app.db", down.address));
    init(&scratch);
    assert_has(config_of(&scratch), "url = \"${DATABASE_URL}\"");
    assert_has(config_of(&scratch), "url = \"sqlite:app.db\"");
}

#[test]
fn what_does_not_work_is_commented_out() {
    let (scratch, down) = (Scratch::new(), Relay::to(0));
    down.stop();
    scratch.write(
        ".env",
        format!("DATABASE_URL=postgres://app:{}@{}/app", Database::PASSWORD, down.address),
    );
    scratch.write("openapi.yaml", "openapi: 3.0.0\npaths: {/a: {get: {}}}");
    let (said, config) = (init(&scratch), config_of(&scratch));
    assert_eq!(said.matches("commented out").count(), 2, "{said}");
    ["# [sources.db]", "# [sources.api]", "\n[sources.project]"]
        .iter()
        .for_each(|part| assert_has(&config, part));
    assert_lacks(said + &config, Database::PASSWORD);
}

#[test]
fn a_config_is_never_overwritten() {
    let scratch = Scratch::with("mine", &[]);
    let run = scratch.run(&["init"]);
    assert_eq!((run.code, config_of(&scratch).as_str()), (1, "mine"));
    assert_has(run.err, "exists already");
}

#[test]
fn the_published_schema_is_current() {
    let published = std::fs::read_to_string(repository().join("resourcery.schema.json")).unwrap();
    let is_current = Scratch::new().run(&["schema"]).ok() == published.replace("\r\n", "\n");
    assert!(is_current, "run `cargo run -- schema > resourcery.schema.json`");
}

#[test]
#[ignore = "needs Python's jsonschema"]
fn the_schema_takes_good_configs_and_refuses_bad_ones() {
    let scratch = Scratch::new();
    let is_valid = |config: &str| {
        scratch.write("config.toml", config);
        let mut command = crate::clients::client("python3", &["validate_config.py"]);
        Run::of(command.arg(scratch.path("config.toml"))).ok().is_empty()
    };
    for example in ["shop", "remote", "team"] {
        let path = repository().join("examples").join(example).join("resourcery.toml");
        assert!(is_valid(&std::fs::read_to_string(path).unwrap()), "{example}");
    }
    assert!(is_valid(&format!("limits.read = 4096\n{DOCS}include = '*.md'")));
    for bad in [
        "limits.red = 1",
        "sources.a.kind = 'files'",
        "sources.a = { kind = 'system', path = '.' }",
        "[[resources]]",
    ] {
        assert!(!is_valid(bad), "{bad}");
    }
}

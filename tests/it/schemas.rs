//! Every kind of message that we send, against the published schema of each revision.

use crate::clients::client;
use crate::harness::*;

const CONFIG: &str = "
    limits = { read = 100, listed = 3 }
    sources.docs = { kind = 'files', path = 'docs' }
    [[resources]]
    uri = 'x://all'
    from = ['docs:///long.txt', 'docs:///pixel.png']
    title = 'All'
    audience = 'user'
    priority = 0.3
    icons = { src = 'https://example.com/a.png', sizes = ['any'] }
";

#[test]
#[ignore = "needs RESOURCERY_TEST_DATA, and Python's jsonschema"]
fn outside_data_schemas_hold() {
    let data = std::path::PathBuf::from(std::env::var("RESOURCERY_TEST_DATA").unwrap());
    let scratch = Scratch::with(CONFIG, &[("docs/long.txt", &numbered(99))]);
    scratch.write("docs/pixel.png", PNG);
    let read = |uri: &str| json!({ "uri": uri });
    let tool = |name: &str, uri: &str| json!({ "name": name, "arguments": { "uri": uri } });
    let complete = json!({ "ref": { "type": "ref/resource", "uri": "docs://{/path*}" }, "argument": { "name": "path", "value": "" } });

    for revision in ERAS {
        let mut session = Session::stdio(scratch.command(&["serve"]), revision);
        let mut messages = vec![json!([
            if revision == MODERN { "DiscoverResult" } else { "InitializeResult" },
            session.greeting
        ])];
        for (definition, method, params) in [
            ("ListResourcesResult", "resources/list", json!({})),
            ("ListResourceTemplatesResult", "resources/templates/list", json!({})),
            ("ReadResourceResult", "resources/read", read("docs:///long.txt")),
            ("ReadResourceResult", "resources/read", read("x://all")),
            ("CompleteResult", "completion/complete", complete.clone()),
            ("ListPromptsResult", "prompts/list", json!({})),
            ("ListToolsResult", "tools/list", json!({})),
            ("CallToolResult", "tools/call", tool("read", "x://all")),
            ("CallToolResult", "tools/call", tool("list", "docs:///none")),
        ] {
            let response = session.request(method, params);
            messages.extend([
                json!([definition, response["result"]]),
                json!(["JSONRPCMessage", response]),
            ]);
        }
        for params in [read("docs:///none"), read("docs:///?bad"), json!({})] {
            messages.push(json!(["JSONRPCMessage", session.request("resources/read", params)]));
        }

        session.subscribe_with_list(&["docs:///new.txt"]);
        scratch.write("docs/new.txt", revision);
        let update = session.updated("docs:///new.txt");
        scratch.rename("docs/long.txt", "docs/z.txt");
        messages.extend([
            json!(["ResourceUpdatedNotification", update]),
            json!(["ResourceListChangedNotification", session.list_changed()]),
        ]);
        scratch.rename("docs/z.txt", "docs/long.txt");

        scratch.write("messages.json", json!(messages).to_string());
        let mut command = client("python3", &["validate.py"]);
        command
            .arg(data.join(format!("mcp-schema/{revision}.json")))
            .arg(scratch.path("messages.json"));
        assert_eq!(Run::of(&mut command).ok(), format!("{} valid\n", messages.len()));
    }
}

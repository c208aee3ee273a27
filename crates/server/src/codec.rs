//! Messages as JSON bytes. The results are those of serde_json on rmcp's types, which would spend a
//! third of a small read on finding out the request's type and on escaping the reply's text.

use std::mem::take;

use rmcp::model::{
    ClientRequest, ContentBlock, JsonRpcMessage, JsonRpcRequest, JsonRpcVersion2_0, RequestId,
    ResourceContents, ServerJsonRpcMessage, ServerResult,
};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The SIMD encoder reserves six times the length of a text, so a longer one is left to serde_json.
const MAX_SIMD_BYTES: usize = 1024 * 1024;
/// A quote inside a JSON string is escaped, so no string can contain this.
const EMPTY_TEXT: &[u8] = br#""text":"""#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: RequestId,
    method: &'a str,
    #[serde(rename = "params")]
    _params: IgnoredAny,
}

/// The request, if it is a well-formed `resources/read` or `tools/call`. rmcp finds the type of any
/// other message by trying each in turn.
pub(crate) fn decode_read_or_call(json: &[u8]) -> Option<JsonRpcRequest<ClientRequest>> {
    let json = str::from_utf8(json).ok()?;
    let Envelope { id, method, .. } = serde_json::from_str(json).ok()?;
    let request = match method {
        "resources/read" => ClientRequest::ReadResourceRequest(serde_json::from_str(json).ok()?),
        "tools/call" => ClientRequest::CallToolRequest(serde_json::from_str(json).ok()?),
        _ => return None,
    };
    Some(JsonRpcRequest::new(id, request))
}

/// Encodes the message without its first text, and then inserts that text, escaped with SIMD.
pub(crate) fn encode(mut message: ServerJsonRpcMessage) -> serde_json::Result<Vec<u8>> {
    let text = first_text(&mut message).filter(|text| text.len() <= MAX_SIMD_BYTES).map(take);
    let rest = serde_json::to_vec(&message)?;
    let Some(text) = text else { return Ok(rest) };
    let at = memchr::memmem::find(&rest, EMPTY_TEXT)
        .ok_or_else(|| serde::ser::Error::custom("the content has no `text`"))?;
    let end = at + EMPTY_TEXT.len();
    let mut json = rest[..end - 2].to_vec();
    json_escape_simd::escape_into(&text, &mut json);
    json.extend_from_slice(&rest[end..]);
    // One byte is spare, for the line break that stdio adds.
    json.shrink_to(json.len() + 1);
    Ok(json)
}

/// The text of the first item of content. No other key `text` precedes it in the message.
fn first_text(message: &mut ServerJsonRpcMessage) -> Option<&mut String> {
    let JsonRpcMessage::Response(response) = message else { return None };
    match &mut response.result {
        ServerResult::ReadResourceResult(result) => match result.contents.first_mut()? {
            ResourceContents::TextResourceContents { text, .. } => Some(text),
            _ => None,
        },
        ServerResult::CallToolResult(result) => match result.content.first_mut()? {
            ContentBlock::Text(block) => Some(&mut block.text),
            _ => None,
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rmcp::model::{CallToolResult, ClientJsonRpcMessage, ReadResourceResult};
    use serde_json::json;

    use super::*;
    use crate::wire;

    const TEXT: &str = r#"("text":""|["\\\x00-\x20\x7fa-cé茶🍵]|[a-z]{40}){0,40}"#;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_reply_is_encoded_as_serde_json_encodes_it(text in TEXT, other in TEXT) {
            let item = |text: &str| ResourceContents::text(text, &other);
            let mut read = ReadResourceResult::new(vec![item(&text), item(&other)]);
            read.meta = Some(wire::meta("text", ""));
            let mut call = CallToolResult::success([&text, &other].map(ContentBlock::text).into());
            call.meta = read.meta.clone();
            for result in [ServerResult::ReadResourceResult(read), ServerResult::CallToolResult(call)] {
                let message = JsonRpcMessage::response(result, RequestId::String(other.as_str().into()));
                prop_assert_eq!(serde_json::to_vec(&message)?, encode(message)?);
            }
        }
    }

    #[test]
    fn a_request_is_decoded_as_rmcp_decodes_it_or_is_left_to_rmcp() {
        let params = json!({ "uri": "a:///é", "name": "read", "_meta": { "progressToken": 1 } });
        for (key, value, is_decoded) in [
            ("method", json!("resources/read"), true),
            ("method", json!("tools/call"), true),
            ("id", json!("a"), true),
            ("method", json!("prompts/get"), false),
            ("id", json!(null), false),
            ("jsonrpc", json!("1.0"), false),
            ("params", json!({ "uri": 1 }), false),
            ("params", json!(["a:///"]), false),
            ("result", json!({}), false),
        ] {
            let mut request =
                json!({ "jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": params });
            request[key] = value;
            let json = request.to_string();
            let ours = decode_read_or_call(json.as_bytes()).map(|request| json!(request));
            let rmcps = || json!(serde_json::from_str::<ClientJsonRpcMessage>(&json).unwrap());
            assert_eq!(ours, is_decoded.then(rmcps), "{json}");
        }
        // serde also reads a struct from an array.
        assert!(decode_read_or_call(br#"["2.0", 1, "resources/read", {"uri": "a:"}]"#).is_none());
    }
}

//! MCP's skills extension: `skills/list`, `skills/get`, and the reads that a host verifies.

use aws_lc_rs::digest::{SHA256, digest};
use resourcery_core::{Catalog, Data, Error, Result, Skill, blocking};
use rmcp::model::{self, GetSkillResult, ListSkillsResult, SkillResource, SkillResources};

use crate::wire;

pub(crate) async fn list(catalog: Catalog, cursor: Option<String>) -> Result<ListSkillsResult> {
    let page = catalog.skills().list(cursor.as_deref(), entry).await?;
    let mut result = ListSkillsResult::with_all_items(page.skills);
    result.next_cursor = page.next;
    result.meta = wire::notice_meta(page.notices);
    Ok(result)
}

pub(crate) async fn get(catalog: Catalog, uri: &str) -> Result<GetSkillResult> {
    let skill = catalog.skills().get(uri).await.map_err(|error| {
        let message = match error.is_not_found() {
            true => format!("no skill is served at {uri}; skills/list has those that are"),
            false => format!("{uri} is not served as a skill: {error}"),
        };
        Error::new(error.kind(), message)
    })?;
    blocking(|_| entry(skill)).await.map(GetSkillResult::new)
}

/// Hashes the skill's files, so it may block.
fn entry(skill: Skill) -> Result<model::Skill> {
    let describe = |(uri, data): (String, Data)| {
        let (bytes, hash) = (data.as_bytes(), digest(&SHA256, data.as_bytes()));
        let hex = String::from_iter(hash.as_ref().iter().map(|byte| format!("{byte:02x}")));
        SkillResource::new(uri, format!("sha256:{hex}"), bytes.len() as u64)
    };
    let files = SkillResources::Files(skill.files.into_iter().map(describe).collect());
    let front_matter = serde_json::from_value(skill.front_matter.into());
    let front_matter = front_matter.map_err(|error| Error::failed(error.to_string()))?;
    Ok(model::Skill::new(skill.uri, front_matter, files))
}

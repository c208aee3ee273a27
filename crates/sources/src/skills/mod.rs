//! The `skills` source: a folder of Agent Skills.
//!
//! Its files are served as those of a `files` source are. The catalog finds the skills among them.

mod front_matter;

use std::path::PathBuf;

use async_trait::async_trait;
use resourcery_core::{
    Content, Entry, Error, Info, ListPosition, ProbeRoot, Request, Result, Route, SKILL_FILE,
    Source, Watch,
};

use crate::files::{Files, Settings};
use crate::{Configure, Context};

/// A folder in which each folder with a `SKILL.md` is a skill.
pub struct Skills {
    files: Files,
    /// The folder without `include` and `exclude`, to tell what is hidden for another reason.
    unfiltered: Files,
    path: PathBuf,
}

impl Configure for Skills {
    type Settings = Settings;

    fn configure(settings: Settings, context: &Context) -> Result<Self> {
        let path = context.resolve(&settings.path)?;
        if path.is_file() {
            return Err(Error::invalid("`path` is a file; name the folder that holds the skills"));
        }
        let unfiltered = Settings { include: Vec::new(), exclude: Vec::new(), ..settings.clone() };
        let unfiltered = Files::configure(unfiltered, context)?;
        Ok(Self { files: Files::configure(settings, context)?, unfiltered, path })
    }

    fn warning(&self) -> Option<String> {
        self.files.warning()
    }
}

#[async_trait]
impl Source for Skills {
    fn info(&self) -> Info<'_> {
        let summary = "Agent Skills: instructions for particular tasks".into();
        Info { summary, parse_skill: Some(front_matter::parse), ..self.files.info() }
    }

    fn routes(&self) -> Vec<Route> {
        self.files.routes()
    }

    async fn list(
        &self,
        after: ListPosition,
        limit: usize,
        watch: Option<&Watch>,
    ) -> Result<Vec<Entry>> {
        self.files.list(after, limit, watch).await
    }

    async fn read(&self, request: Request<'_>) -> Result<Content> {
        self.files.read(request).await
    }

    async fn complete(&self, request: Request<'_>, name: &str, typed: &str) -> Result<Vec<String>> {
        self.files.complete(request, name, typed).await
    }

    /// Names the skills that are hidden, such as links to another folder of skills.
    async fn check(&self) -> Result<Vec<String>> {
        self.files.probe_root().await?;
        let folders = std::fs::read_dir(&self.path)?.flatten();
        let hidden =
            folders.filter(|one| one.path().join(SKILL_FILE).is_file()).filter_map(|one| {
                let path = [one.file_name().to_string_lossy().into_owned(), SKILL_FILE.to_owned()];
                self.unfiltered.content(&path, None).err().map(|error| error.explain())
            });
        let mut warnings = Vec::from_iter(hidden);
        warnings.sort();
        Ok(warnings)
    }
}

//! Agent Skills: finding them in a source's folders, and describing them as they are served.
//!
//! A host compares each file that it reads with the skill's manifest. So every file here is read
//! through the pipeline, as the caller, and never from the source itself.

mod front_matter;

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::read_context::ReadContext;
use super::resolver::Resolver;
use crate::masked::MaskedTree;
use crate::{
    Budget, ChildKind, Data, Error, Mounted, Part, Reply, Resolved, Result, SKILL_FILE, SkillText,
    Uri, blocking, format_size, token,
};

/// The most files and bytes of one skill that MCP's skills extension requires a host to accept.
const MAX_FILES: usize = 512;
const MAX_BYTES: usize = 16 * 1024 * 1024;
/// The most skills on a page of the list. A page also ends once it has `PAGE_FILES` files.
const PAGE_SKILLS: usize = 100;
const PAGE_FILES: usize = 2000;
const CURSOR_SUBJECT: &str = "skills/list";

/// The skills that one caller may read.
#[derive(Clone, Copy)]
pub struct Skills<'a>(pub(super) Resolver<'a>);

/// A valid skill.
pub struct Skill {
    /// The URI of its `SKILL.md`.
    pub uri: String,
    pub front_matter: Map<String, Value>,
    /// Each of its files, with the bytes that a read of that URI gives.
    pub files: Vec<(String, Data)>,
    /// How those bytes differ from the stored ones, apart from masking.
    warnings: Vec<String>,
}

/// One page of the list of skills.
pub struct SkillPage<T> {
    pub skills: Vec<T>,
    /// The cursor of the next page.
    pub next: Option<String>,
    /// Says what is left out, and why.
    pub notices: Vec<String>,
}

/// A skill's place in the list.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Place {
    source: String,
    /// The segments of its `SKILL.md` below the mount.
    path: Vec<String>,
}

impl<'a> Skills<'a> {
    /// The budget for a skill's file. A host takes one read for the whole file.
    pub const BUDGET: Budget = Budget::new(MAX_BYTES, MAX_BYTES);

    /// The sources of skills that the caller can see.
    pub fn sources(self) -> impl Iterator<Item = &'a Mounted> {
        self.0.policy().sources().filter(|source| source.holds_skills())
    }

    /// The source whose root is `uri`.
    pub fn source_rooted_at(self, uri: &str) -> Option<&'a Mounted> {
        self.sources().find(|source| !uri.contains('?') && source.is_called(uri))
    }

    /// Whether `uri` has no view, and is a file that the manifest of a skill could list.
    pub async fn is_file(self, uri: &str) -> bool {
        let Some((source, uri)) = self.locate(uri) else { return false };
        let is_small_file = async |uri: Uri| {
            let cx = ReadContext::default();
            let resolved = self.0.in_time(self.0.resolve(&uri, &cx)).await;
            resolved.is_ok_and(|resolved| resolved.file().is_some() && !is_too_large(&resolved))
        };
        let depths = source.mount.uri().segments().len().max(1)..uri.segments().len();
        if is_small_file(uri.clone()).await {
            for depth in depths {
                if is_small_file(uri.truncated(depth).join(&[SKILL_FILE.to_owned()])).await {
                    return true;
                }
            }
        }
        false
    }

    fn locate(self, uri: &str) -> Option<(&'a Mounted, Uri)> {
        self.sources().next()?;
        let uri = Uri::parse(uri).ok().filter(|uri| uri.query().is_empty())?;
        let sources = self.sources().filter(|source| uri.starts_with(source.mount.uri()));
        let source = sources.max_by_key(|source| source.mount.uri().path().len())?;
        (uri.segments().len() > 1).then_some((source, uri))
    }

    fn locate_skill(self, uri: &str) -> Option<(&'a Mounted, Uri)> {
        self.locate(uri).filter(|(_, uri)| is_skill_file(&uri.segments()))
    }

    /// If `reply` is a `SKILL.md` whose front matter a host would refuse, repairs it if possible.
    pub fn repair(self, uri: &str, reply: &mut Reply) {
        if let Some((source, _)) = self.locate_skill(uri)
            && let [Part { data: Data::Text(text), .. }] = &mut reply.parts[..]
            && let Ok(SkillText { repaired: Some(repaired), .. }) = source.parse_skill(text)
        {
            *text = repaired;
            reply.notices.push(
                "Some values in its front matter were quoted, so that hosts accept it.".to_owned(),
            );
        }
    }

    /// The skill whose `SKILL.md` is at `uri`. If it is not valid, the error has the cause.
    pub async fn get(self, uri: &str) -> Result<Skill> {
        let (source, parsed) = self.locate_skill(uri).ok_or_else(Error::not_found)?;
        self.0.in_time(self.load(source, &parsed, uri)).await
    }

    async fn load(self, source: &Mounted, uri: &Uri, spelled: &str) -> Result<Skill> {
        let mut warnings = Vec::new();
        let Data::Text(text) = self.read(spelled, SKILL_FILE, &mut warnings).await? else {
            return Err(Error::invalid("it is not text; save it as UTF-8"));
        };
        let SkillText { front_matter, repaired } = source.parse_skill(&text)?;
        let segments = uri.segments();
        let folder = segments.iter().nth_back(1).map_or("", String::as_str);
        front_matter::validate(&front_matter, folder)?;

        let text = repaired.unwrap_or(text);
        let mut size = text.len();
        let mut files = vec![(spelled.to_owned(), Data::Text(text))];
        let root = spelled.strip_suffix(SKILL_FILE).ok_or_else(Error::not_found)?;
        let paths = self.files_in(uri.truncated(segments.len() - 1)).await?;
        for path in paths.into_iter().filter(|path| path != &[SKILL_FILE]) {
            let escaped = Vec::from_iter(path.iter().map(|name| crate::uri_data(name)));
            let (uri, name) = (format!("{root}{}", escaped.join("/")), path.join("/"));
            let data = match self.read(&uri, &name, &mut warnings).await {
                Err(error) if error.is_not_found() => continue,
                Err(error) => return Err(error.map_message(|why| format!("{name}: {why}"))),
                Ok(data) => data,
            };
            size += data.as_bytes().len();
            if size > MAX_BYTES {
                return Err(too_large());
            }
            files.push((uri, data));
        }
        Ok(Skill { uri: spelled.to_owned(), front_matter, files, warnings })
    }

    async fn read(self, uri: &str, name: &str, warnings: &mut Vec<String>) -> Result<Data> {
        let (parsed, cx) = (Uri::parse(uri)?, ReadContext::default());
        let resolved = self.0.resolve(&parsed, &cx).await?;
        if is_too_large(&resolved) {
            return Err(too_large());
        }
        let mut reply = self.0.inventory.pager(parsed, Self::BUDGET).reply(resolved).await?;
        if reply.notices.contains(&crate::malformed_notice(encoding_rs::UTF_8)) {
            warnings.push(format!(
                "{name} is not UTF-8, so some of its characters are lost; save it as UTF-8"
            ));
        }
        match reply.parts.pop() {
            Some(Part { next: Some(_), .. }) => Err(too_large()),
            Some(Part { uri: None, data, .. }) if reply.parts.is_empty() => Ok(data),
            _ => Err(Error::invalid("a declared resource makes it several items")),
        }
    }

    /// The paths of the files below `root`. Unlike other walks, this one enters links to folders,
    /// since a host reads no file that the manifest lacks. The limit ends a loop of links.
    async fn files_in(self, root: Uri) -> Result<Vec<Vec<String>>> {
        let (mut files, mut waiting, mut links) = (Vec::new(), VecDeque::from([Vec::new()]), 0);
        while let Some(start) = waiting.pop_front() {
            let found = walk(self.0, &root.join(&start), Vec::new(), |_| true, MAX_FILES).await?;
            let below = |path: Vec<String>| [start.clone(), path].concat();
            links += found.links.len();
            files.extend(found.files.into_iter().map(below));
            waiting.extend(found.links.into_iter().map(below));
            if let Some(notice) = found.notice {
                return Err(Error::invalid(notice));
            } else if files.len() > MAX_FILES || links > MAX_FILES {
                return Err(Error::invalid(format!(
                    "it has more files than the limit of {MAX_FILES}, or a link that loops; hide some with `exclude`"
                )));
            }
        }
        Ok(files)
    }

    /// The paths of the `SKILL.md` files of `source` in order, in any letter case, and a notice if
    /// some folders could not be searched.
    pub(super) async fn find(self, source: &Mounted) -> Result<(Vec<Vec<String>>, Option<String>)> {
        let is_wanted = |name: &str| name.eq_ignore_ascii_case(SKILL_FILE);
        self.find_after(source, Vec::new(), is_wanted, usize::MAX).await
    }

    /// As [`Self::find`], from the path `after` on, and until there are more than `limit`.
    async fn find_after(
        self,
        source: &Mounted,
        after: Vec<String>,
        is_wanted: fn(&str) -> bool,
        limit: usize,
    ) -> Result<(Vec<Vec<String>>, Option<String>)> {
        let (resolver, mount) = (self.0, source.mount.uri());
        let Found { mut files, links, notice } =
            walk(resolver, mount, after, is_wanted, limit).await?;
        for mut path in links {
            path.push(SKILL_FILE.to_owned());
            if resolver.resolve(&mount.join(&path), &ReadContext::default()).await.is_ok() {
                files.push(path);
            }
        }
        files.sort();
        Ok((files, notice))
    }

    /// The page after `cursor`. Each skill is given to `describe`, and its files are then freed.
    pub async fn list<T: Send + 'static>(
        self,
        cursor: Option<&str>,
        describe: fn(Skill) -> Result<T>,
    ) -> Result<SkillPage<T>> {
        let after = token::decode_cursor::<Place>(CURSOR_SUBJECT, cursor)?;
        let started = Instant::now();
        let mut page = SkillPage { skills: Vec::new(), next: None, notices: Vec::new() };

        let mut places = Vec::new();
        for source in self.sources() {
            let start = match &after {
                Some(after) if source.name < after.source => continue,
                Some(after) if source.name == after.source => after.path.clone(),
                _ => Vec::new(),
            };
            let find = self.find_after(source, start, |name| name == SKILL_FILE, PAGE_SKILLS);
            let found = self.0.in_time(find).await;
            let (paths, notice) = found.unwrap_or_else(|why| (Vec::new(), Some(why.to_string())));
            page.notices.extend(notice.map(|notice| format!("{}: {notice}", source.mount)));
            places.extend(paths.into_iter().map(|path| {
                let uri = source.mount.join(&path);
                (Place { source: source.name.clone(), path }, uri)
            }));
        }
        places.sort();

        let mut files = 0;
        for (index, (place, uri)) in places.iter().enumerate() {
            match self.get(uri).await {
                Ok(skill) => {
                    files += skill.files.len();
                    page.skills.push(blocking(move |_| describe(skill)).await?);
                }
                Err(error) if error.is_not_found() => {}
                Err(error) => page.notices.push(format!("{uri} is left out: {error}")),
            }
            let is_full = index + 1 == PAGE_SKILLS
                || files >= PAGE_FILES
                || started.elapsed() > self.0.inventory.limits.timeout / 6;
            if is_full && index + 1 < places.len() {
                page.next = Some(token::encode(CURSOR_SUBJECT, place)?);
                break;
            }
        }
        Ok(page)
    }

    /// The URI of each `SKILL.md` of `source` with its description, and a notice if some may be
    /// missing. This has invalid skills too, since a model can still follow those.
    pub async fn describe_all(
        self,
        source: &Mounted,
    ) -> Result<(Vec<(String, Option<String>)>, Option<String>)> {
        let resolver = self.0;
        let describe = async {
            let ((paths, notice), mut all) = (self.find(source).await?, Vec::new());
            for path in paths {
                let about = description(resolver, source, &path, &ReadContext::default()).await;
                all.push((source.mount.join(&path), about));
            }
            Ok((all, notice))
        };
        resolver.in_time(describe).await
    }

    /// The warnings of `resourcery check` for `source`.
    pub(super) async fn check(self, source: &Mounted) -> Result<Vec<String>> {
        let (paths, notice) = self.0.in_time(self.find(source)).await?;
        let mut warnings = Vec::from_iter(notice);
        warnings.extend(paths.is_empty().then(|| format!("no folder in it has a {SKILL_FILE}")));
        for path in paths {
            let (name, uri) = (path.join("/"), source.mount.join(&path));
            let skill = match self.locate(&uri) {
                _ if !is_skill_file(&path) => Err(format!("rename it to {SKILL_FILE}")),
                None => Err("`path` must be the folder above the skill's own".to_owned()),
                Some(_) => self.get(&uri).await.map_err(|error| error.explain()),
            };
            match skill {
                Ok(skill) => {
                    warnings.extend(skill.warnings.iter().map(|it| format!("{name}: {it}")))
                }
                Err(why) => warnings.push(format!("{name} is not a valid skill: {why}")),
            }
        }
        Ok(warnings)
    }
}

/// The masked `description` of the `SKILL.md` at `path` in `source`, on one line.
pub(super) async fn description(
    resolver: Resolver<'_>,
    source: &Mounted,
    path: &[String],
    cx: &ReadContext,
) -> Option<String> {
    let uri = source.mount.uri().join(path);
    let resolved =
        resolver.resolve(&uri, &cx.branch()).await.ok().filter(|it| !is_too_large(it))?;
    let text = resolver.whole_text(resolved, uri).await.ok()?;
    let front_matter = source.parse_skill(&text).ok()?.front_matter;
    let words = front_matter.get("description")?.as_str()?.split_whitespace();
    Some(Vec::from_iter(words).join(" ")).filter(|line| !line.is_empty())
}

pub(super) fn is_skill_file(path: &[String]) -> bool {
    path.last().is_some_and(|name| name == SKILL_FILE)
}

fn is_too_large(resolved: &Resolved) -> bool {
    resolved.file().is_some_and(|file| file.size() > MAX_BYTES as u64)
}

fn too_large() -> Error {
    Error::invalid(format!(
        "the skill's files are over the limit of {} in all; hide some with `exclude`",
        format_size(MAX_BYTES as u64)
    ))
}

/// What a walk has found, as paths below its root.
#[derive(Default)]
struct Found {
    files: Vec<Vec<String>>,
    /// Links to folders, which the walk has not entered.
    links: Vec<Vec<String>>,
    notice: Option<String>,
}

/// Finds the wanted files below `root` after the path `after`, until there are more than `limit`.
async fn walk(
    resolver: Resolver<'_>,
    root: &Uri,
    after: Vec<String>,
    is_wanted: fn(&str) -> bool,
    limit: usize,
) -> Result<Found> {
    let folder = resolver.folder_at(root, &ReadContext::default()).await?;
    blocking(move |cancel| {
        let mut found = Found::default();
        let notices = MaskedTree { root: folder, depth: usize::MAX }.visit(
            &after,
            cancel,
            |above, child| {
                let path = || [above, std::slice::from_ref(&child.name)].concat();
                match child.kind {
                    ChildKind::File if is_wanted(&child.name) => found.files.push(path()),
                    ChildKind::LinkedFolder => found.links.push(path()),
                    _ => {}
                }
                if found.files.len() > limit {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        )?;
        Ok(Found { notice: notices.into_iter().next(), ..found })
    })
    .await
}
